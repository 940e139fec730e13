#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"

namespace troupe::store {

/// Where the store's files are. docs/storage.md describes them.
struct spool_paths {
  explicit spool_paths(const std::filesystem::path& spool);

  std::filesystem::path root;
  std::filesystem::path database = root / "store";
  /// The database while it is being created.
  std::filesystem::path draft = root / "store.new";
  std::filesystem::path acknowledged = root / "store.acknowledged";
  /// Exists while a restore or a salvage exchanges the node's files.
  std::filesystem::path exchange = root / "store.exchange";
};

/// The store has lost or changed what was written to it. A lack of rights or room, or a newer format, is a
/// plain input_error.
class damage_error : public input_error {
public:
  using input_error::input_error;
};

/// Creates the spool and keeps other nodes out while the descriptor is open. Throws input_error if it is in
/// use or HTCondor's. It waits for a check of the store to end.
descriptor claim_spool(const spool_paths& spool);

/// The number of the last acknowledged commit, or nothing if its file is missing or damaged.
std::optional<std::int64_t> read_acknowledged(const spool_paths& spool);

/// Keeps the number of the last acknowledged commit outside LevelDB.
class acknowledged_file {
public:
  /// Replaces the file, durably.
  acknowledged_file(const spool_paths& spool, std::int64_t number);

  /// Does not sync: after a power cut the file may lag behind the database, but it never leads.
  void record(std::int64_t number);

private:
  std::filesystem::path path_;
  descriptor file_;
};

}  // namespace troupe::store
