#pragma once

#include <string>
#include <vector>

#include "runtime/dag/draft.hpp"

namespace troupe::dag {

using statements = std::vector<statement>;

/// Reads a workflow's files, within the limits on their number, size and nesting. Each `cause` is the command
/// that names the file, if one does.
class sources {
public:
  explicit sources(draft& whole) : whole_(whole) {}

  std::string read(const std::string& path, const place* cause);
  /// Appends a file's statements, with those of the files that it includes in their places.
  void gather(statements& into, const scope& in, const std::string& path, const std::string& name,
              const place* cause);

  /// Between these, the file cannot be included or spliced again.
  void enter(const std::string& path, const place* cause);
  void leave() { open_files_.pop_back(); }

private:
  draft& whole_;
  std::vector<std::string> open_files_;
  std::size_t text_bytes_ = 0;
  std::size_t files_ = 0;
};

}  // namespace troupe::dag
