#include "runtime/config/predefined.hpp"

#include <unistd.h>

#include "runtime/system/account.hpp"
#include "runtime/system/platform.hpp"
#include "runtime/system/text.hpp"
#include "runtime/system/version.hpp"

namespace troupe::config {

namespace {

constexpr std::pair<std::string_view, std::string (*)()> detected_macros[] = {
    {"HOSTNAME", [] { return this_host().short_name; }},
    {"FULL_HOSTNAME", [] { return this_host().full_name; }},
    {"DETECTED_CPUS", [] { return std::to_string(detected_cpus()); }},
    {"DETECTED_MEMORY", [] { return std::to_string(detected_memory_mib()); }},
    {"ARCH", [] { return this_kernel().arch; }},
    {"OPSYS", [] { return this_kernel().opsys; }},
    {"OPSYSVER", [] { return std::to_string(this_distribution().version); }},
    {"OPSYSMAJORVER", [] { return std::to_string(this_distribution().major_version); }},
    {"OPSYSANDVER", [] { return this_distribution().name_and_version; }},
    {"OPSYSNAME", [] { return this_distribution().name; }},
    {"OPSYSSHORTNAME", [] { return this_distribution().short_name; }},
    {"OPSYSLONGNAME", [] { return this_distribution().long_name; }},
    {"UTSNAME_SYSNAME", [] { return this_kernel().sysname; }},
    {"UTSNAME_NODENAME", [] { return this_kernel().nodename; }},
    {"UTSNAME_RELEASE", [] { return this_kernel().release; }},
    {"UTSNAME_VERSION", [] { return this_kernel().version; }},
    {"UTSNAME_MACHINE", [] { return this_kernel().machine; }},
    {"USERNAME", [] { return user_name(::getuid()); }},
    {"REAL_UID", [] { return std::to_string(::getuid()); }},
    {"REAL_GID", [] { return std::to_string(::getgid()); }},
    {"PID", [] { return std::to_string(::getpid()); }},
    {"PPID", [] { return std::to_string(::getppid()); }},
    {"CondorIsAdmin", [] { return std::string(::geteuid() == 0 ? "true" : "false"); }},
    {"CONDOR_VERSION", [] { return std::string(condor_version); }},
};

constexpr std::pair<std::string_view, std::string_view> constant_macros[] = {
    {"DETECTED_CPUS_LIMIT", "$(DETECTED_CPUS)"},
    {"DETECTED_CORES", "$(DETECTED_CPUS)"},
    {"DETECTED_PHYSICAL_CPUS", "$(DETECTED_CPUS)"},
    {"OPSYSLEGACY", "$(OPSYS)"},
    {"UNAME_ARCH", "$(UTSNAME_MACHINE)"},
    {"UNAME_OPSYS", "$(OPSYS)"},
    {"IP_ADDRESS", "127.0.0.1"},
    {"IPV4_ADDRESS", "$(IP_ADDRESS)"},
    {"IP_ADDRESS_IS_IPV6", "false"},
    {"IsLinux", "true"},
    {"IsWindows", "false"},
    {"IsMacOS", "false"},
    {"TILDE", "/var/lib/troupe"},
    {"RELEASE_DIR", "/usr"},
    {"BIN", "$(RELEASE_DIR)/bin"},
    {"SBIN", "$(RELEASE_DIR)/sbin"},
    {"LIB", "$(RELEASE_DIR)/lib"},
    {"LIBEXEC", "$(RELEASE_DIR)/libexec"},
    {"ETC", "$(LOCAL_DIR)"},
    {"COLLECTOR_PORT", "9618"},
    {"MINUTE", "60"},
    {"HOUR", "3600"},
    {"MaxVacateTime", "600"},
    {"StateTimer", "(time() - EnteredCurrentState)"},
    {"ActivityTimer", "(time() - EnteredCurrentActivity)"},
    // Policies build on these, as in `PREEMPT = ($(PREEMPT)) || ...`.
    {"PREEMPT", "False"},
    {"SUSPEND", "False"},
    {"CONTINUE", "True"},
    {"KILL", "False"},
    {"WANT_SUSPEND", "False"},
    {"WANT_VACATE", "True"},
};

}  // namespace

std::optional<std::string> predefined_macro(std::string_view name) {
  for (const auto& [known, detect] : detected_macros) {
    if (iequals(known, name)) return detect();
  }
  for (const auto& [known, value] : constant_macros) {
    if (iequals(known, name)) return std::string(value);
  }
  return std::nullopt;
}

std::vector<std::string_view> predefined_names() {
  std::vector<std::string_view> names;
  for (const auto& macro : detected_macros) names.push_back(macro.first);
  for (const auto& macro : constant_macros) names.push_back(macro.first);
  return names;
}

}  // namespace troupe::config
