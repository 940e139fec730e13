#include "runtime/system/version.hpp"

#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/flags.hpp"

namespace troupe::cli {

namespace {

int run_version(arguments words) {
  flags("troupe version", "Prints Troupe's version, in the form that HTCondor's tools expect.",
        "troupe version")
      .parse(words);
  fmt::print("{}\n{}\n", condor_version_line(), condor_platform_line());
  return 0;
}

const registration version_command({"version", "condor_version", "Print the version", run_version});

}  // namespace

}  // namespace troupe::cli
