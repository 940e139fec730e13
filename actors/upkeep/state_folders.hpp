#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>

// Work on a node's state from outside the node: backups, restores and checks. Every call blocks.
namespace troupe::actors::upkeep {

/// All that a node keeps across starts, by its path in a backup: `local` stands for LOCAL_DIR, and `spool`
/// for SPOOL. A backup holds nothing else, since those folders may hold logs, sandboxes or anything.
inline constexpr std::array<std::string_view, 2> store_parts{"spool/store", "spool/store.acknowledged"};
inline constexpr std::array<std::string_view, 5> file_parts{
    "local/identity", "local/token.key", "local/token.list", "local/placements", "spool/jobs"};

/// Where a node's state is, or a copy of it.
struct state_folders {
  std::filesystem::path local;
  std::filesystem::path spool;

  static state_folders of_backup(const std::filesystem::path& backup) {
    return {backup / "local", backup / "spool"};
  }

  /// `name` starts with "local/" or "spool/".
  std::filesystem::path operator/(std::string_view name) const {
    return (name.starts_with("local/") ? local : spool) / name.substr(name.find('/') + 1);
  }
};

}  // namespace troupe::actors::upkeep
