#pragma once

#include <map>
#include <set>

#include "actors/execute/slot.hpp"
#include "actors/protocol/collector_messages.hpp"

namespace troupe::actors::execute {

/// One partitionable slot. It carves a slot for each claim, merges it back afterwards, and reports to the
/// collector.
class machine : public actor {
public:
  machine(std::shared_ptr<const machine_settings> settings, process::host& host)
      : settings_(std::move(settings)), host_(host), free_(settings_->total) {}

  void wake() override;

private:
  struct carved {
    address where;
    int number = 0;
    resources share;
    shared_ad ad;
  };
  /// To itself, so that a burst of changes makes one report.
  struct send_report {};

  void start() override;
  bool receive(const message& content) override;
  void on_claim(const request_claim& request);
  void on_resume(const resume_claim& request);
  void on_slot_changed(const slot_changed& change);
  void on_slot_closed(const slot_closed& closed);
  void on_resend(const resend_report&);
  void on_send_report(const send_report&);
  void on_set_aside(const set_aside& order);
  void on_stop(const stop_role&);

  classad::ad offer_ad() const;
  classad::ad slot_ad(int number, const resources& share, const request_claim& request) const;
  int take_slot_number();
  void report_soon();

  std::shared_ptr<const machine_settings> settings_;
  process::host& host_;
  resources free_;
  std::int64_t started_ = 0;
  std::map<claim_id, carved> slots_;
  std::set<int> spare_numbers_;

  machine_report unsent_{.complete = true};
  std::set<claim_id> changed_;
  std::uint64_t reports_ = 0;
  bool report_queued_ = false;
  std::optional<requester> stopping_;
  time_point aside_until_;
  std::string aside_cause_;
};

}  // namespace troupe::actors::execute
