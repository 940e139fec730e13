#include "cli/command.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/system/version.hpp"

namespace troupe::cli {

namespace {

std::vector<command>& command_table() {
  static std::vector<command> table;
  return table;
}

}  // namespace

registration::registration(const command& added) {
  auto& table = command_table();
  table.insert(std::ranges::upper_bound(table, added.name, {}, &command::name), added);
}

const std::vector<command>& commands() {
  return command_table();
}

const command* find_command(std::string_view name) {
  const auto found = std::ranges::find_if(commands(), [&](const command& candidate) {
    return !name.empty() && (candidate.name == name || candidate.condor_name == name);
  });
  return found == commands().end() ? nullptr : &*found;
}

void print_version() {
  fmt::print("{}\n{}\n", condor_version_line(), condor_platform_line());
}

void warn(std::string_view text) {
  std::fflush(stdout);  // Tools that merge the two streams read the answer first.
  fmt::print(stderr, "WARNING: {}\n", text);
}

}  // namespace troupe::cli
