#include "runtime/config/audit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/config/knobs.hpp"
#include "runtime/config/security.hpp"
#include "runtime/system/error.hpp"

namespace troupe::config {

namespace {

// The lists hold shell patterns, which match in any letter case.

/// Without these, someone would have access who should not.
constexpr std::string_view access_knobs =
    "CERTIFICATE_MAPFILE SECURE_JOB_ATTRS "
    "SYSTEM_*_JOB_ATTRS SLOT*_USER STARTER_ALLOW_RUNAS_OWNER "
    "ALLOW_SUBMIT_FROM_KNOWN_USERS_ONLY "
    "LIMIT_DIRECTORY_ACCESS START_LOCAL_UNIVERSE START_SCHEDULER_UNIVERSE SLOT*_START";

/// Without these, a job would run differently or end differently.
constexpr std::string_view result_knobs =
    "USER_JOB_WRAPPER STARTER_JOB_ENVIRONMENT JOB_INHERITS_STARTER_ENVIRONMENT "
    "SYSTEM_PERIODIC_* SYSTEM_ON_VACATE_* WANT_HOLD APPEND_REQ_* STARTD_EXPRS "
    "USE_DEFAULT_CONTAINER SINGULARITY_ALLOWED_JOB_ENV_VARS NAMED_CHROOT MOUNT_UNDER_SCRATCH "
    "ENCRYPT_EXECUTE_DIRECTORY "
    "*_HOOK_PREPARE_JOB* *_JOB_HOOK_KEYWORD MAX_TRANSFER_*_MB";

/// HTCondor's families of knobs. A name in one of them is no helper, even if another macro refers to it.
constexpr std::string_view condor_knobs =
    "ALLOW_* MASTER_* COLLECTOR_* NEGOTIATOR_* SCHEDD_* SHADOW_* STARTD_* STARTER_* "
    "DAGMAN_* "
    "GROUP_* PREEMPT PREEMPTION_* SUSPEND CONTINUE KILL WANT_* IS_OWNER MaxJobRetirementTime NUM_SLOTS* "
    "SLOT_TYPE_* MAX_JOBS_* FLOCK_* CCB_* CGROUP_* SINGULARITY_* CONCURRENCY_* HISTORY EVENT_LOG* "
    "PRIVATE_NETWORK_* DEFAULT_DOMAIN_NAME NETWORK_HOSTNAME CONDOR_IDS";

/// A job's environment holds these as _CONDOR_X, and a job may start a node.
constexpr std::string_view job_variables =
    "SCRATCH_DIR JOB_AD MACHINE_AD JOB_IWD JOB_PIDS SLOT* ANCESTOR_* BIN Assigned*";

/// Values that ask for what Troupe does anyway.
constexpr std::pair<std::string_view, std::string_view> satisfied_knobs[] = {
    {"false",
     "PREEMPT SUSPEND KILL WANT_SUSPEND WANT_HOLD IS_OWNER PREEMPTION_REQUIREMENTS RUNBENCHMARKS "
     "NEGOTIATOR_CONSIDER_PREEMPTION SYSTEM_PERIODIC_* USE_DEFAULT_CONTAINER ENCRYPT_EXECUTE_DIRECTORY "
     "JOB_INHERITS_STARTER_ENVIRONMENT ALLOW_SUBMIT_FROM_KNOWN_USERS_ONLY"},
    {"true",
     "CONTINUE WANT_VACATE SLOT_TYPE_1_PARTITIONABLE STARTER_ALLOW_RUNAS_OWNER START_LOCAL_UNIVERSE "
     "START_SCHEDULER_UNIVERSE"},
    {"0", "RUNBENCHMARKS"},
    {"1", "NUM_SLOTS NUM_SLOTS_TYPE_1"},
    {"-1", "MAX_TRANSFER_*_MB"},
    {"100%", "SLOT_TYPE_1"},
    {"2147483647", "MaxJobRetirementTime"},
};

bool is_satisfied(std::string_view name, std::string_view value) {
  return value.empty() || std::ranges::any_of(satisfied_knobs, [&](const auto& row) {
           return iequals(row.first, value) && is_among(name, row.second);
         });
}

/// The macros that a knob reads by listing their names.
name_set listed_names(const settings& configured) {
  name_set names;
  const auto add = [&](const char* subsystem, const char* knob, const std::string& prefix) {
    for (const auto& name : configured.for_subsystem(subsystem).list(knob)) {
      names.insert(prefix + name.substr(name.find_last_of("+.") + 1));
    }
  };
  add("STARTD", "STARTD_ATTRS", "");
  add("SUBMIT", "SUBMIT_ATTRS", "");
  add("SUBMIT", "SUBMIT_EXPRS", "");
  add("SUBMIT", "SUBMIT_TEMPLATE_NAMES", "SUBMIT_TEMPLATE_");
  return names;
}

std::string warning_for(std::string_view name) {
  if (is_among(name, condor_knobs)) return "has no effect in Troupe";
  std::vector<std::string_view> known;
  for (const knob& each : knobs()) known.push_back(each.name);
  const auto nearest = nearest_name(name, known);
  return fmt::format("has no effect in Troupe, and no macro refers to it{}",
                     nearest ? fmt::format(". Did you mean {}?", *nearest) : "");
}

std::string value_for_audit(const definition& set, const settings& configured) {
  try {
    return std::string(trim(configured.expand(set.value)));
  } catch (const input_error&) {
    return set.value;
  }
}

}  // namespace

audit_report audit(const settings& configured) {
  const name_set referenced = configured.referenced_names();
  const name_set listed = listed_names(configured);
  audit_report report;
  for (const definition& set : configured.definitions()) {
    const std::string name = set.name.substr(set.name.rfind('.') + 1);
    const bool is_security = is_security_knob(name);
    if (!is_security && (find_knob(name) || find_knob(set.name) || listed.contains(name))) continue;
    if (set.where.line == 0 && is_among(name, job_variables)) continue;
    const std::string value = value_for_audit(set, configured);
    if (is_satisfied(name, value)) continue;

    const auto entry = [&](std::string_view finding) {
      const auto origin = set.from_template.empty() ? "" : fmt::format(" (from use {})", set.from_template);
      return unsupported_knob{set.name, set.where,
                              fmt::format("{}: {}{} {}", to_string(set.where), set.name, origin, finding)};
    };
    if (is_security) {
      const auto [result, finding] = judge_security_knob(set, value, configured);
      if (result == security_verdict::kind::refused) report.refused.push_back(entry(finding));
      if (result == security_verdict::kind::ignored) report.ignored.push_back(entry(finding));
    } else if (is_among(name, access_knobs)) {
      report.refused.push_back(entry("is not supported, and ignoring it would change who has access"));
    } else if (is_among(name, result_knobs)) {
      report.refused.push_back(entry("is not supported, and ignoring it would change the results of jobs"));
    } else if (is_among(name, condor_knobs) ||
               !(referenced.contains(name) || referenced.contains(set.name))) {
      report.ignored.push_back(entry(warning_for(name)));
    }
  }
  return report;
}

}  // namespace troupe::config
