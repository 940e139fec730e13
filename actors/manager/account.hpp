#pragma once

#include <optional>
#include <string>

#include "actors/manager/messages.hpp"
#include "actors/protocol/share_messages.hpp"

namespace troupe::actors::manager {

/// A factor, floor or ceiling that a command has set, for good or for a while. Times are seconds since 1970.
struct commanded {
  std::optional<double> lasting;
  double leased = 0;
  std::int64_t lease_end = 0;

  std::optional<double> at(std::int64_t now) const { return now < lease_end ? leased : lasting; }
  TROUPE_FIELDS(lasting, leased, lease_end)
};

/// What is stored of one submitter.
struct account {
  double real_priority = shares::best_priority;
  /// Weight times seconds.
  double accumulated = 0;
  /// When those two were true.
  std::int64_t updated = 0;
  std::int64_t first_use = 0;
  std::int64_t last_use = 0;
  commanded factor;
  commanded floor;
  commanded ceiling;
  TROUPE_FIELDS(real_priority, accumulated, updated, first_use, last_use, factor, floor, ceiling)

  /// Adds a span that ends `now`, throughout which the submitter held `weight`.
  void advance(const shares::policy& rules, double weight, std::chrono::duration<double> span,
               std::int64_t now);

  /// Throws input_error, and changes nothing, if a lease is in the way or is missing.
  void obey(const change_account& command, std::int64_t now);

  standing standing_of(const shares::policy& rules, const std::string& name, std::int64_t now) const;

  /// Under the names of HTCondor's accounting ads.
  classad::ad describe(const shares::policy& rules, const std::string& name, std::int64_t now) const;
};

}  // namespace troupe::actors::manager
