#include "runtime/system/version.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include "runtime/system/text.hpp"

namespace troupe {

std::string_view version() {
  return TROUPE_VERSION;
}

std::string condor_version_line() {
  return fmt::format("$CondorVersion: {} 2026-12-25 BuildID: Troupe-{} $", condor_version, version());
}

std::string condor_platform_line() {
  utsname host{};
  ::uname(&host);
  return fmt::format("$CondorPlatform: {}-{} $", to_upper(host.machine), host.sysname);
}

}  // namespace troupe
