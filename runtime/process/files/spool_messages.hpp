#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "runtime/process/file_messages.hpp"
#include "runtime/process/frames.hpp"

// What a gateway or a queue server asks of a user's file helper. Each request names its `answer`. A `spool`
// is an absolute path, and a `name` in one is a `is_spool_name`; no link in a spool is followed.
namespace troupe::process {

/// What a file or a folder counts for at least, so that empty ones use up a quota too.
inline constexpr std::uint64_t least_file_bytes = 4096;

/// Whether a user's file may have this path in a spool: it stays inside, and is none of Troupe's own.
bool is_spool_name(std::string_view name);

struct spool_done : no_fields {};

struct piece_stored {
  /// Of the file so far. If that is less than the piece's offset, nothing was written.
  std::uint64_t size = 0;
  TROUPE_FIELDS(size)
};

/// The file gets its name with the last piece, which is answered once it is on disk.
struct store_piece {
  using answer = piece_stored;
  std::string spool;
  std::string name;
  std::uint64_t offset = 0;
  bool is_last = true;
  bool executable = false;
  std::string bytes;
  TROUPE_FIELDS(spool, name, offset, is_last, executable, bytes)
};

struct piece_read {
  /// Where `bytes` start: as asked, or at `size` if that is less.
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  /// Differs once the file has changed.
  std::string version;
  std::string bytes;
  TROUPE_FIELDS(offset, size, version, bytes)
};

/// Without a spool, `name` is any absolute path, and links count.
struct read_piece {
  using answer = piece_read;
  std::string spool;
  std::string name;
  /// From the end if negative.
  std::int64_t offset = 0;
  std::uint64_t most = 0;
  TROUPE_FIELDS(spool, name, offset, most)
};

struct spool_entry {
  /// A folder's ends in a slash.
  std::string name;
  std::uint64_t size = 0;
  bool executable = false;
  /// It is not as it was uploaded.
  bool is_result = false;
  TROUPE_FIELDS(name, size, executable, is_result)
};

struct spool_listed {
  /// In the order of their names.
  std::vector<spool_entry> entries;
  bool has_more = false;
  TROUPE_FIELDS(entries, has_more)
};

struct list_spool {
  using answer = spool_listed;
  std::string spool;
  std::string after = {};
  std::uint64_t most = UINT64_MAX;
  bool with_folders = false;
  TROUPE_FIELDS(spool, after, most, with_folders)
};

/// Creates folders durably, and gives those of `programs` that exist their run bits.
struct prepare_spool {
  using answer = spool_done;
  std::string spool;
  std::vector<std::string> folders;
  std::vector<std::string> programs = {};
  TROUPE_FIELDS(spool, folders, programs)
};

struct spool_use {
  std::uint64_t bytes = 0;
  /// When anything in it last changed, in seconds since 1970.
  std::int64_t changed = 0;
  TROUPE_FIELDS(bytes, changed)
};

struct spools_measured {
  std::vector<spool_use> uses;
  TROUPE_FIELDS(uses)
};

struct measure_spools {
  using answer = spools_measured;
  std::vector<std::string> spools;
  TROUPE_FIELDS(spools)
};

struct spool_emptied {
  bool is_empty = false;
  TROUPE_FIELDS(is_empty)
};

/// Removes all that is in it, unless something has changed after `unchanged_since`.
struct empty_spool {
  using answer = spool_emptied;
  std::string spool;
  std::int64_t unchanged_since = INT64_MAX;
  TROUPE_FIELDS(spool, unchanged_since)
};

/// Removes each of these files and folders that is there, however deep. It loses its name first, so
/// that a backup never finds half of it.
struct remove_from_spool {
  using answer = spool_done;
  std::string spool;
  /// Each is one component.
  std::vector<std::string> names;
  TROUPE_FIELDS(spool, names)
};

using spool_request = std::variant<store_piece, read_piece, list_spool, prepare_spool, measure_spools,
                                   empty_spool, remove_from_spool>;

inline spool_errand to_errand(const spool_request& request) {
  return {static_cast<std::uint32_t>(request.index()),
          std::visit([](const auto& held) { return encode(held); }, request)};
}

}  // namespace troupe::process
