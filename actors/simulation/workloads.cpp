#include "actors/simulation/workloads.hpp"

namespace troupe::actors::simulation {

std::span<const workload> workloads() {
  static constexpr workload all[] = {
      {"running",
       "long jobs on every slot, with q and status polled",
       {.nodes = 1000, .slots = 200'000, .duration = 300},
       run_running},
      {"busy",
       "how full short jobs keep the slots",
       {.nodes = 200, .slots = 2500, .jobs = 10'000, .job_seconds = 15, .duration = 300},
       run_fed},
      {"completions",
       "sustained durable completions a second",
       {.nodes = 200, .slots = 2500, .jobs = 50'000, .job_seconds = 0, .duration = 300},
       run_fed},
      {"growth",
       "time and memory at a tenth of the size, and at all of it",
       {.nodes = 1000, .slots = 200'000, .jobs = 1'000'000},
       run_growth},
      {"latency",
       "a command on one job, at rest and during large ones",
       {.nodes = 200, .slots = 7056, .jobs = 100'000, .duration = 10},
       run_latency},
      {"reconnect",
       "the nodes' return after the manager was down",
       {.nodes = 1000, .slots = 8000, .duration = 15},
       run_reconnect},
  };
  return all;
}

}  // namespace troupe::actors::simulation
