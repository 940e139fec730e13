#pragma once

#include "actors/upkeep/findings.hpp"
#include "actors/upkeep/state_folders.hpp"

// A store that is newer, missing or closed to the caller throws input_error. Damage is a fault in the
// findings.
namespace troupe::actors::upkeep {

/// Changes nothing. Of a running node it checks a copy, in the folder for temporary files.
findings check_store(const std::filesystem::path& spool);

/// Every file against the manifest, and then the store.
findings check_backup(const std::filesystem::path& backup);

struct salvage_report {
  store_contents contents;
  /// Empty if the store was sound, and is as it was.
  std::vector<std::string> losses;
  /// Holds the damaged store, untouched, and the losses in `lost.txt`.
  std::filesystem::path kept;
  std::int64_t next_cluster = 0;
};

/// Replaces the damaged store of a stopped node by a sound one, made of all that can be used.
salvage_report salvage(const state_folders& node);

}  // namespace troupe::actors::upkeep
