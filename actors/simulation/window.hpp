#pragma once

#include "actors/simulation/findings.hpp"
#include "actors/simulation/trial_pool.hpp"

namespace troupe::actors::simulation {

/// A stretch of time over which a pool is measured.
class window {
public:
  window(const trial_pool& pool, findings& found);

  double seconds() const { return watch_.seconds(); }
  /// Adds to the series, at most once a second.
  void sample();
  /// Adds each process's CPU time since the start, and the most memory that a sample saw.
  void close();

  double cpu_seconds(part which) const { return pool_.cost(which).cpu_seconds - first_.at(index_of(which)); }
  double most_memory_kib(part which) const { return most_memory_kib_.at(index_of(which)); }

private:
  static std::size_t index_of(part which) { return static_cast<std::size_t>(which); }

  const trial_pool& pool_;
  findings& found_;
  stopwatch watch_;
  double next_sample_ = 0;
  std::array<double, all_parts.size()> first_{};
  std::array<double, all_parts.size()> most_memory_kib_{};
};

}  // namespace troupe::actors::simulation
