#pragma once

#include <filesystem>
#include <string>

#include "actors/simulation/tally.hpp"

namespace troupe::actors::simulation {

struct fleet_plan {
  /// Gets a folder for each node's identity, and `log` for all their logs.
  std::filesystem::path folder;
  /// An invitation for STARTD, with a use for each node.
  std::string code;
  std::int64_t nodes = 0;
  /// CPUs in all, spread evenly.
  std::int64_t slots = 0;
  /// Lines of configuration for every node.
  std::string knobs;
};

/// Joins execute nodes to a pool and runs them on one scheduler until the process is killed. Each has its own
/// certificate, port, links, supervisor, machine and slots. They have no gateway and no store, and their jobs
/// are timers.
[[noreturn]] void run_fleet(const fleet_plan& plan, tally& counts);

}  // namespace troupe::actors::simulation
