#pragma once

#include <cstdint>

// What a gateway asks the roles of its own node for /metrics. Each count starts with its role.
namespace troupe::actors {

/// → negotiator → `cycles_counted`
struct count_cycles {};
struct cycles_counted {
  std::uint64_t cycles = 0;
  /// From the snapshot to the grants.
  double seconds = 0;
  std::uint64_t matches = 0;
  std::uint64_t preemptions = 0;
  /// Summed over the cycles: groups for which something was computed, and the other groups.
  std::uint64_t groups_visited = 0;
  std::uint64_t groups_skipped = 0;
};

/// → broker → `relayed_counted`
struct count_relayed {};
struct relayed_counted {
  /// In both directions, between all pairs of nodes.
  std::uint64_t bytes = 0;
};

}  // namespace troupe::actors
