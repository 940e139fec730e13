#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

#include "runtime/process/file_messages.hpp"

namespace troupe::process {

/// Appends to users' event logs. It opens the path each time, which costs a few microseconds, follows a log
/// that was deleted or replaced, and holds no descriptor for a log at rest.
class log_appender {
public:
  /// Returns the log's new size. Throws std::system_error.
  std::uint64_t append(const append_log& request);

private:
  /// The last file whose name was synced, and its size then.
  std::string synced_path_;
  ino_t synced_inode_ = 0;
  off_t synced_size_ = 0;
};

}  // namespace troupe::process
