#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/process/keeper_messages.hpp"
#include "runtime/system/file.hpp"

namespace troupe::process {

/// Follows a job's output and error files, with one piece in flight at a time. The job writes to plain files,
/// so it never waits for a slow or absent submit node.
class output_streamer {
public:
  /// A file that is followed already, or is not a regular one, is passed over. What lies before `offset`
  /// has been sent.
  void follow(const std::string& path, bool is_error, std::uint64_t offset = 0);

  /// The next piece, unless there is none or the last has not been taken. Each file's first piece comes even
  /// if it is empty, so that the user's copy is created.
  std::optional<streamed_output> next();
  void taken() { in_flight_ = false; }

  bool in_flight() const { return in_flight_; }
  bool active() const { return !files_.empty(); }

private:
  struct followed_file {
    std::string path;
    descriptor file;
    bool is_error = false;
    bool announced = false;
    off_t offset = 0;
  };

  std::vector<followed_file> files_;
  std::size_t turn_ = 0;
  bool in_flight_ = false;
};

}  // namespace troupe::process
