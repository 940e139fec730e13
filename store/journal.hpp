#pragma once

#include <leveldb/cache.h>
#include <leveldb/db.h>

#include <span>

#include "store/spool.hpp"
#include "store/store.hpp"

namespace troupe::store {

/// Checks a store as a start does, runs `task` on it, and returns the number of its last commit. It changes
/// no file and takes no lock. Throws damage_error, or input_error for any other refusal.
std::int64_t inspect(const spool_paths& spool, const std::function<void(const snapshot&)>& task = {});

/// A LevelDB database whose commits are numbered, so that the loss of any of them shows. Every call blocks.
class journal {
public:
  /// Creates the database or recovers it. Refuses as `open_database` says, before it changes any file.
  explicit journal(const std::filesystem::path& spool);

  /// Writes the batches as one commit with one sync, or throws. One thread at a time.
  void append(std::span<const batch> batches);

  /// Runs `task` on the present state. Any thread.
  void read(const std::function<void(const snapshot&)>& task) const;

private:
  void create();

  spool_paths spool_;
  descriptor lock_;
  std::unique_ptr<leveldb::Cache> cache_;
  std::unique_ptr<leveldb::DB> database_;
  bool format_written_ = false;
  std::int64_t last_commit_ = 0;
  std::optional<acknowledged_file> acknowledged_;
};

}  // namespace troupe::store
