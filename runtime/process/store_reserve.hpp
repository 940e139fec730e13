#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

// A store that cannot write ends its node, so helpers leave the last of its disk alone.
namespace troupe::process {

enum class disk_use : std::uint8_t {
  /// Uploads, checkpoints and caches, which stay for long. They leave all of the reserve.
  lasting,
  /// A job's inputs and outputs may have half of it, so that a full spool stops nobody else's jobs.
  job_files,
};

inline constexpr const char* store_reserve_cause =
    "the rest of its disk is kept for the node's store (STORE_RESERVED_BYTES)";

/// Keeps `bytes`, but at most a quarter, of the disk that holds or will hold `folder`. Call it before
/// `start_host`.
void set_store_reserve(const std::filesystem::path& folder, std::int64_t bytes);

/// How much more may be written to the disk of this open file or folder. It is negative within the reserve,
/// and the largest number on any other disk.
std::int64_t room_beside_store(int fd, disk_use use);

/// Throws std::system_error with ENOSPC unless there is room for `bytes`. `name` is for the message.
void spare_store_reserve(int fd, std::size_t bytes, disk_use use, const std::string& name);

}  // namespace troupe::process
