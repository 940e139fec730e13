#pragma once

#include <chrono>
#include <cstdint>

#include "runtime/classad/limits.hpp"
#include "runtime/classad/work.hpp"

// Any attribute of a job can be an expression of its owner's. These keep such expressions from holding up the
// actors and threads that all users share. A step takes about 10 ns.
namespace troupe::actors::queue {

/// For an attribute that is read as a fact, such as JobPrio. Past it, the job counts as lacking the
/// attribute.
inline constexpr std::int64_t attribute_steps = 2000;

/// For a job's policy, or a command's constraint on one job: many times what usual ones take. Past it, the
/// `examiner` decides.
inline constexpr std::int64_t quick_review_steps = 10'000;

/// A loop over many jobs lets other work in after so many.
inline constexpr std::int64_t batch_steps = 500'000;

/// Several times what the steps take, so that a costly actor mostly leaves its thread to others.
constexpr std::chrono::nanoseconds rest_after(std::int64_t steps) {
  return std::chrono::nanoseconds(100 * steps);
}

}  // namespace troupe::actors::queue
