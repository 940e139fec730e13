#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/classad/ad.hpp"

// Concurrency limits, as jobs name them.
namespace troupe::actors::shares {

inline const classad::name concurrency_limits{"ConcurrencyLimits"};

struct limit_use {
  /// In lower case.
  std::string name;
  double amount = 1;
};

/// Reads "name[:amount], ...". The result is sorted, and a name that recurs has the sum of its amounts.
std::vector<limit_use> parse_limits(std::string_view text);

/// What `job` would hold on `slot`, spelt one way, or "". A claim may only run jobs for which this is what
/// its match said.
std::string limits_on(const classad::ad& job, const classad::ad& slot, classad::moment now);

}  // namespace troupe::actors::shares
