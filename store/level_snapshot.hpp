#pragma once

#include <leveldb/db.h>

#include "store/spool.hpp"
#include "store/store.hpp"

namespace troupe::store {

inline std::string_view view(const leveldb::Slice& bytes) {
  return {bytes.data(), bytes.size()};
}

/// For reading everything once: verifies checksums, and leaves the cache alone.
leveldb::ReadOptions checked_sweep();

class level_snapshot : public snapshot {
public:
  level_snapshot(leveldb::DB& database, const spool_paths& spool);
  level_snapshot(const level_snapshot&) = delete;
  level_snapshot& operator=(const level_snapshot&) = delete;
  ~level_snapshot() override;

  std::optional<std::string> get(std::string_view key) const override;
  void scan(std::string_view from, std::string_view to, const visitor& visit) const override;
  void scan_back(std::string_view from, std::string_view to, const visitor& visit) const override;

private:
  std::unique_ptr<leveldb::Iterator> seek(std::string_view key) const;
  bool is_on_row(const leveldb::Iterator& row) const;

  leveldb::DB& database_;
  const spool_paths& spool_;
  leveldb::ReadOptions options_;
};

}  // namespace troupe::store
