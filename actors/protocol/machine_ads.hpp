#pragma once

#include "actors/protocol/collector_messages.hpp"

namespace troupe::actors {

/// Looks at own attributes only.
ad_change change_between(const classad::ad& before, const classad::ad& after);

/// One machine's ads, as its reports have described them so far. Each is chained to `common`.
struct machine_ads {
  std::uint64_t number = 0;
  shared_ad common;
  shared_ad offer;
  std::map<claim_id, shared_ad> slots;

  /// Whether the report is complete, or the next after those applied.
  bool follows(const machine_report& report) const {
    return report.complete || (common && report.number == number + 1);
  }

  /// The report must follow. Returns what a negotiator needs to know of it, but for the machine's address.
  offer_changed apply(const machine_report& report);

  /// A complete report that has the number of the last one applied.
  machine_report whole() const;
};

}  // namespace troupe::actors
