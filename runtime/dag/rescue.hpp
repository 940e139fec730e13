#pragma once

#include <string>
#include <vector>

#include "runtime/config/settings.hpp"
#include "runtime/dag/request.hpp"

namespace troupe::dag {

/// Which rescue files a run reads, writes and sets aside. The paths are absolute.
struct rescue_files {
  /// Either may be empty.
  std::string read;
  std::string written;
  /// They are newer than the one that is read, and would be taken for this run's.
  std::vector<std::string> outdated;
};

/// Looks at the folder, and changes nothing.
rescue_files find_rescue_files(const request& asked, const config::settings& knobs);

}  // namespace troupe::dag
