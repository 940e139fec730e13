#pragma once

#include <set>

#include "actors/manager/group.hpp"
#include "actors/manager/offer_book.hpp"
#include "actors/protocol/node_identity.hpp"
#include "runtime/config/settings.hpp"

namespace troupe::actors::manager {

struct negotiator_settings {
  /// Throws input_error for a knob that will not do.
  negotiator_settings(const config::settings& knobs, const node_identity& node);

  address collector;
  duration interval;
  slot_order order;
  bool log_each_match;
};

/// Starts a cycle whenever demand or an offer changes, and at intervals while jobs wait. What changes during
/// a cycle merges into the next.
class negotiator : public actor {
public:
  explicit negotiator(negotiator_settings settings) : settings_(std::move(settings)) {}

  void wake() override;

private:
  void start() override;
  bool receive(const message& content) override;
  void on_demand(submitter_demand& demand);
  void on_offer(const offer_changed& change);
  void on_declined(const grants_declined& declined);
  void on_group(group_demand& demand);

  void request_cycle();
  void drop_narrow_requests(std::vector<claimant>& claimants) const;
  void negotiate(const std::vector<claimant>& claimants);

  negotiator_settings settings_;
  address root_group_;
  offer_book offers_;
  /// The submitters with idle jobs. Without any, no group is asked.
  std::set<address> waiting_;
  bool cycle_running_ = false;
  bool cycle_wanted_ = false;
  time_point next_cycle_;
  time_point next_watch_;
};

}  // namespace troupe::actors::manager
