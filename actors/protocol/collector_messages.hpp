#pragma once

#include <map>

#include "actors/protocol/match_messages.hpp"

// What the collector is told, and what it passes on. Each report is repeated at `report_interval`.
namespace troupe::actors {

/// What turns one ad's own attributes into another's.
struct ad_change {
  classad::ad set;
  std::vector<classad::name> erased;
  TROUPE_FIELDS(set, erased)
};

/// Machine → collector: what changed since its last report.
struct machine_report {
  /// Counts up by one, so that the collector notices a gap.
  std::uint64_t number = 0;
  /// Its changes start from nothing, and it has `common`.
  bool complete = false;
  /// What all its slots share.
  classad::ad common;
  /// The partitionable slot, with what is still free.
  ad_change offer;
  std::map<claim_id, ad_change> slots;
  std::vector<claim_id> slots_gone;
  /// The claims that were asked for, whether carved or refused.
  std::vector<claim_id> settled;
  TROUPE_FIELDS(number, complete, common, offer, slots, slots_gone, settled)
};

/// Collector → machine or node: send a complete report.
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
