#pragma once

#include <cstdint>
#include <limits>

#include "runtime/classad/limits.hpp"

namespace troupe::classad {

/// What `work_meter` reads and `work_allowance` and `step_limit` set.
struct work_account {
  std::int64_t spent = 0;
  std::int64_t ceiling = std::numeric_limits<std::int64_t>::max();
  std::int64_t for_one_evaluation = max_evaluation_steps;

  /// Below zero once the ceiling is passed.
  std::int64_t left() const { return ceiling - spent; }
};

inline constinit thread_local work_account thread_work;

}  // namespace troupe::classad
