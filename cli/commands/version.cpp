#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/flags.hpp"
#include "runtime/config/settings.hpp"

namespace troupe::cli {

namespace {

int run_version(arguments words) {
  std::vector<const char*> knobs;
  flags("troupe version [FLAG]...", "Prints Troupe's version, in the form that HTCondor's tools expect.",
        "troupe version")
      .on("a|rch", "instead, this machine's Arch", [&](flag_reader&) { knobs.push_back("ARCH"); })
      .on("o|psys", "instead, its OpSys", [&](flag_reader&) { knobs.push_back("OPSYS"); })
      .parse(words);
  if (knobs.empty()) print_version();
  for (const char* knob : knobs) fmt::print("{}\n", config::settings::from_text("").string(knob));
  return 0;
}

const registration version_command({"version", "condor_version", "Print the version", run_version});

}  // namespace

}  // namespace troupe::cli
