#pragma once

#include <optional>

#include "actors/upkeep/findings.hpp"
#include "actors/upkeep/state_folders.hpp"

namespace troupe::actors::upkeep {

struct restore_order {
  std::filesystem::path backup;
  /// Without it, a node that has any state is refused.
  bool replaces = false;
  std::optional<std::int64_t> next_cluster;
};

struct restore_report {
  store_contents contents;
  std::int64_t backup_time = 0;
  /// The folders that keep what was replaced.
  std::vector<std::filesystem::path> kept;
  /// 0 for a node without a queue.
  std::int64_t next_cluster = 0;
  /// The replaced store was whole and later, so no id was skipped as a guess.
  bool knew_later_ids = false;
};

/// Makes a backup the state of a node that is stopped. If it throws, the state is as it was.
restore_report restore(const state_folders& node, const restore_order& order);

}  // namespace troupe::actors::upkeep
