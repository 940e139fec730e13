#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>

namespace troupe::cli::progress {

using clock = std::chrono::steady_clock;

/// How fast jobs end lately: over the last half minute, or over the last 50 jobs if those took longer.
class pace {
public:
  /// `ended` counts all jobs so far. Those of the first call ended before anybody looked.
  void observe(std::int64_t ended, clock::time_point now);

  /// Empty until a job has been seen to end.
  std::optional<double> jobs_per_second() const;

private:
  struct sample {
    std::int64_t ended = 0;
    clock::time_point when;
  };

  std::deque<sample> earlier_;
  sample latest_;
};

}  // namespace troupe::cli::progress
