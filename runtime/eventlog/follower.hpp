#pragma once

#include <chrono>
#include <filesystem>
#include <optional>

#include "runtime/eventlog/reader.hpp"
#include "runtime/system/file.hpp"

namespace troupe::eventlog {

/// Reads a log from its start, and then as it grows. It blocks, so it is for commands, not for actors.
class follower {
public:
  /// Throws std::system_error if the log cannot be opened.
  explicit follower(const std::filesystem::path& path);

  /// The next event, or nothing at the present end of the log.
  std::optional<record> next();

  /// Returns when the log may have grown, and at the latest at `deadline`. Throws if the log was removed,
  /// replaced or truncated, since the awaited events would then never come.
  void wait(std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max());

private:
  std::filesystem::path path_;
  descriptor file_;
  descriptor changes_;
  off_t offset_ = 0;
  reader reader_;
};

}  // namespace troupe::eventlog
