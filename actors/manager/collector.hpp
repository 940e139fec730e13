#pragma once

#include <map>
#include <set>

#include "actors/protocol/actor.hpp"
#include "actors/protocol/collector_messages.hpp"
#include "actors/protocol/gateway_messages.hpp"

namespace troupe::actors::manager {

/// Keeps the newest ads of machines, servers and submitters, and tells negotiators what machines offer.
class collector : public actor {
public:
  /// A reporter that stays silent this long is forgotten.
  static constexpr auto lifetime = 5 * report_interval;

  void wake() override;

private:
  struct machine_entry {
    std::uint64_t number = 0;
    time_point heard;
    shared_ad offer;
    std::map<std::string, shared_ad> slots;
  };
  struct server_entry {
    time_point heard;
    server_report report;
  };

  bool receive(const message& content) override;
  void on_machine(const machine_report& report);
  void on_server(const server_report& report);
  void on_watch(const watch_offers&);
  void on_find(const find_ads& query);
  void announce(const offer_changed& change) const;

  std::map<address, machine_entry> machines_;
  std::map<address, server_entry> servers_;
  std::set<address> watchers_;
};

}  // namespace troupe::actors::manager
