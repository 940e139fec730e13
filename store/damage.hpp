#pragma once

#include <leveldb/status.h>

#include <cstdint>
#include <optional>

#include "store/spool.hpp"

// Refusals. Each throws an input_error that names the files at fault, which LevelDB seldom does, and a way
// forward.
namespace troupe::store {

void refuse_if_newer(const spool_paths& spool, std::optional<std::int64_t> format);
void refuse_if_half_exchanged(const spool_paths& spool);

[[noreturn]] void refuse_missing_database(const spool_paths& spool);
[[noreturn]] void refuse_acknowledged_file(const spool_paths& spool);

/// LevelDB would not open.
[[noreturn]] void refuse_unopenable(const spool_paths& spool, const leveldb::Status& failure);

/// A read of the open database failed.
[[noreturn]] void refuse_unreadable(const spool_paths& spool, const leveldb::Status& failure);

/// Commits are missing before the last one.
[[noreturn]] void refuse_hole(const spool_paths& spool);

/// The last commits are missing.
[[noreturn]] void refuse_behind(const spool_paths& spool, std::int64_t last, std::int64_t acknowledged);

}  // namespace troupe::store
