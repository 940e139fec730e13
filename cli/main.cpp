#include <fcntl.h>
#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "cli/command.hpp"
#include "cli/flags.hpp"
#include "cli/output/terminal.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

void print_overview(std::FILE* stream) {
  fmt::print(stream, "Troupe runs HTCondor's submit files.\n\nUsage: troupe COMMAND [ARGUMENT...]\n\n");
  for (const command& each : commands()) {
    const auto alias = each.condor_name.empty() ? "" : fmt::format(" ({})", each.condor_name);
    fmt::print(stream, "  {:<14}{}{}\n", each.name, each.summary, alias);
  }
  fmt::print(stream, "\nEvery command has --help. Example:\n  troupe run job.sub\n");
}

[[noreturn]] void refuse_command(std::string_view name) {
  std::vector<std::string_view> names;
  for (const command& each : commands()) names.push_back(each.name);
  const auto nearest = nearest_name(name, names);
  throw input_error(fmt::format(
      "Troupe has no command '{}'. {}", name,
      nearest ? fmt::format("Did you mean '{}'?", *nearest) : "'troupe --help' lists the commands."));
}

/// Otherwise a socket would get the number of a closed one, and be taken for it.
void reserve_standard_descriptors() {
  for (int number = 0; number < 3; ++number) {
    if (::fcntl(number, F_GETFD) < 0 && ::open("/dev/null", O_RDONLY) < 0)
      throw_errno("cannot open /dev/null");
  }
}

int dispatch(arguments words) {
  const std::string called = std::filesystem::path(words.front()).filename();
  const arguments rest = words.subspan(1);
  if (const command* chosen = find_command(called); chosen && chosen->condor_name == called) {
    return chosen->run(rest);
  }
  if (called.starts_with("condor_")) refuse_command(called);
  if (rest.empty()) {
    print_overview(stderr);
    return 1;
  }
  const std::string& name = rest.front();
  if (name == "help" && rest.size() > 1) return dispatch(std::array{called, rest[1], std::string("--help")});
  if (name == "help" || name == "--help" || name == "-help" || name == "-h") {
    print_overview(stdout);
    return 0;
  }
  const command* chosen = find_command(name == "--version" || name == "-version" ? "version" : name);
  if (!chosen) refuse_command(name);
  return chosen->run(rest.subspan(1));
}

}  // namespace

}  // namespace troupe::cli

int main(int argc, char** argv) {
  try {
    troupe::cli::reserve_standard_descriptors();
    const int status = troupe::cli::dispatch(std::vector<std::string>(argv, argv + argc));
    if (std::fflush(stdout) != 0 && errno != EPIPE) troupe::throw_errno("cannot write to standard output");
    return status;
  } catch (const troupe::cli::help_shown&) {
    return 0;
  } catch (const troupe::cli::output_closed&) {
    return 0;
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "ERROR: %s\n", error.what());
    return 1;
  }
}
