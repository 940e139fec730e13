#pragma once

#include <cstddef>
#include <cstdint>

// What keeps one user's expression from crashing or stalling a server. docs/limits.md explains them.
namespace troupe::classad {

/// Levels of parentheses, lists, ads, calls and operators. A chain such as `a || b || c` is one level.
inline constexpr int max_nesting = 500;

/// Levels of nesting and of attributes that refer to attributes, together, in one evaluation.
inline constexpr int max_evaluation_depth = 1000;

/// The work of one evaluation. Text that functions read or build counts too, which bounds its size.
inline constexpr std::int64_t max_evaluation_steps = 2'000'000;
inline constexpr std::size_t bytes_per_step = 4;

/// What each ad adds to the allowance of a user's request that makes or looks at many.
inline constexpr std::int64_t max_steps_for_an_ad = 5000;

}  // namespace troupe::classad
