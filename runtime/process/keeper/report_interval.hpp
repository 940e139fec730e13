#pragma once

#include <algorithm>
#include <chrono>

namespace troupe::process {

/// How long after a report of its usage a job of that age gets the next.
inline std::chrono::steady_clock::duration report_interval(std::chrono::steady_clock::duration age) {
  return std::clamp<decltype(age)>(age, std::chrono::seconds(1), std::chrono::seconds(60));
}

}  // namespace troupe::process
