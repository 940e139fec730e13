#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "runtime/system/fields.hpp"

namespace troupe::actors::upkeep {

/// A file, folder or link as the node had it. In the backup itself, all belongs to its maker and is private.
struct manifest_entry {
  /// st_mode, with the type.
  std::uint32_t mode = 0;
  std::string owner;
  std::uint32_t uid = 0;
  std::uint32_t gid = 0;
  std::int64_t modified = 0;
  std::int64_t size = 0;
  /// A file's SHA-256, or a link's target.
  std::string content;
  TROUPE_FIELDS(mode, owner, uid, gid, modified, size, content)
};

using manifest_entries = std::map<std::string, manifest_entry>;

/// What a backup holds.
struct manifest {
  std::int64_t time = 0;
  std::string version;
  /// The node's.
  std::string account;
  /// By their paths in the backup, so a folder comes before what it holds.
  manifest_entries entries;
  TROUPE_FIELDS(time, version, account, entries)

  static bool is_in(const std::filesystem::path& folder);
  /// Throws input_error if it is missing, damaged or newer, or has an entry that leads out of a node's state.
  static manifest read(const std::filesystem::path& backup);
  void write(const std::filesystem::path& backup) const;
};

}  // namespace troupe::actors::upkeep
