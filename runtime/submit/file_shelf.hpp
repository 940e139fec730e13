#pragma once

#include <optional>
#include <string>
#include <vector>

namespace troupe::submit {

/// The files that a submit file brings with it when it is expanded on a server. A relative path starts at the
/// submitter's folder. An exception other than input_error passes through the expansion.
class file_shelf {
public:
  virtual ~file_shelf() = default;

  /// A file's bytes, or nothing if there is none.
  virtual std::optional<std::string> file(const std::string& path) const = 0;

  /// As glob(3) with GLOB_MARK.
  virtual std::vector<std::string> matching(const std::string& pattern) const = 0;

  /// Whether the path leads onto the shelf, and to nothing there.
  virtual bool lacks(const std::string& path) const = 0;
};

}  // namespace troupe::submit
