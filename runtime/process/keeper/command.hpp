#pragma once

#include <string>
#include <vector>

namespace troupe::process {

/// What to hand to execve, and where.
struct command {
  std::string executable;
  /// From argv[0] on.
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::string working_folder;
};

}  // namespace troupe::process
