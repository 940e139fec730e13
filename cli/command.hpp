#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace troupe::cli {

/// What follows the command's name on the command line.
using arguments = std::span<const std::string>;

/// One `troupe NAME`. A file in cli/commands defines it with a `registration`.
struct command {
  std::string_view name;
  /// HTCondor's name for it, under which the binary can be called. May be empty.
  std::string_view condor_name;
  std::string_view summary;
  /// Returns the exit status. `main` prints any exception as an error and exits with 1.
  int (*run)(arguments);
};

struct registration {
  explicit registration(const command& added);
};

/// Every command, by name.
const std::vector<command>& commands();

/// Finds a command by either of its names.
const command* find_command(std::string_view name);

/// The two lines of `condor_version`.
void print_version();

/// Prints advice on standard error, where no tool parses it.
void warn(std::string_view text);

}  // namespace troupe::cli
