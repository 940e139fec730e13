#pragma once

#include "actors/upkeep/findings.hpp"
#include "actors/upkeep/state_folders.hpp"

namespace troupe::actors::upkeep {

struct backup_report {
  store_contents contents;
  std::int64_t files = 0;
  std::int64_t bytes = 0;
  std::vector<std::string> warnings;
};

/// Copies the state of a node, running or not, into a new or empty folder. That appears checked and synced,
/// or else not at all.
backup_report back_up(const state_folders& node, const std::filesystem::path& backup);

}  // namespace troupe::actors::upkeep
