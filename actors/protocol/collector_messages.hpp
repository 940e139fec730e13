#pragma once

#include "actors/protocol/match_messages.hpp"
#include "runtime/system/fields.hpp"

// What the collector is told, and what it passes on. Each report is repeated at `report_interval`.
namespace troupe::actors {

/// Machine → collector: what changed since its last report.
struct machine_report {
  /// Counts up by one, so that the collector notices a gap.
  std::uint64_t number = 0;
  /// `slots` holds every slot.
  bool complete = false;
  /// The partitionable slot, with what is still free.
  shared_ad offer;
  std::vector<shared_ad> slots;
  std::vector<std::string> slots_gone;
  /// The claims that were asked for, whether carved or refused.
  std::vector<claim_id> settled;
  TROUPE_FIELDS(number, complete, offer, slots, slots_gone, settled)
};

/// Collector → machine: send a complete report.
struct resend_report {};

/// Server → collector.
struct server_report {
  shared_ad server;
  std::vector<shared_ad> submitters;
  TROUPE_FIELDS(server, submitters)
};

/// Negotiator → collector: send an `offer_changed` for every machine, now and whenever one reports.
struct watch_offers {};
struct offer_changed {
  address machine;
  /// Null or empty when the machine is gone.
  shared_ad offer;
  std::vector<claim_id> settled;
  /// The dynamic slots that changed, and the names of those that went. With `complete`, `slots` holds all.
  std::vector<shared_ad> slots;
  std::vector<std::string> slots_gone;
  bool complete = false;
  TROUPE_FIELDS(machine, offer, settled, slots, slots_gone, complete)
};

}  // namespace troupe::actors
