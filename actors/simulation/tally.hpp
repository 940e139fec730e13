#pragma once

#include <atomic>
#include <cstdint>

namespace troupe::actors::simulation {

/// What the simulated nodes themselves have seen, to hold against what the queue server says. It lies in
/// memory that their process shares with the benchmark.
struct tally {
  std::atomic<std::int64_t> started = 0;
  /// Ran to their end.
  std::atomic<std::int64_t> finished = 0;
  std::atomic<std::int64_t> running = 0;
  /// The sum of all jobs' run times, up to a moment ago.
  std::atomic<std::int64_t> busy_microseconds = 0;
};

}  // namespace troupe::actors::simulation
