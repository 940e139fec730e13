#pragma once

#include <span>
#include <string>
#include <string_view>

#include "actors/simulation/findings.hpp"

// What `troupe bench` can run. docs/bench.md says what each measures.
namespace troupe::actors::simulation {

class workshop;

/// In a workload's defaults: it has no such size.
inline constexpr std::int64_t unused = -1;

struct sizes {
  std::int64_t nodes = unused;
  std::int64_t slots = unused;
  /// How many wait in the queue.
  std::int64_t jobs = unused;
  std::int64_t job_seconds = unused;
  std::int64_t duration = unused;
};

/// One run of a workload.
struct trial {
  workshop& place;
  sizes size;
  /// Lines of configuration for every node.
  std::string knobs;
  findings found;
};

struct workload {
  std::string_view name;
  std::string_view summary;
  sizes usual;
  /// Throws a std::exception if the pool fails, or has not done the work.
  void (*run)(trial&);
};

std::span<const workload> workloads();

void run_running(trial& run);
void run_fed(trial& run);
void run_growth(trial& run);
void run_latency(trial& run);
void run_reconnect(trial& run);

}  // namespace troupe::actors::simulation
