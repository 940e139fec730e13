#include <fmt/format.h>

#include <array>
#include <charconv>

#include "runtime/submit/rules.hpp"
#include "runtime/submit/signals.hpp"
#include "runtime/system/text.hpp"
#include "runtime/system/version.hpp"

namespace troupe::submit {

namespace {

constexpr int idle_status = 1;
constexpr int held_status = 5;
constexpr int submitted_on_hold = 15;
constexpr std::int64_t shortest_lease_seconds = 20;

/// `name`, `group.name`, or either with `:weight`.
bool is_concurrency_limit(std::string_view limit) {
  const auto colon = limit.find(':');
  if (colon != std::string_view::npos) {
    double weight = 0;
    if (std::from_chars(limit.begin() + colon + 1, limit.end(), weight).ptr != limit.end()) return false;
  }
  const std::string_view name = limit.substr(0, colon);
  const auto dot = name.find('.');
  return classad::is_identifier(name.substr(0, dot)) &&
         (dot == std::string_view::npos || classad::is_identifier(name.substr(dot + 1)));
}

std::optional<std::string> find_accounting_name(job_draft& job, spellings names) {
  auto given = job.find(names);
  if (!given) return std::nullopt;
  if (given->text.find_first_of(" \t\r\n") != std::string::npos) given->reject("a name cannot hold blanks");
  if (given->unquoted() != given->text) job.warn(*given, "the quotes are part of the name");
  return std::move(given->text);
}

void set_listed_attributes(job_draft& job, bool forced) {
  const config::settings& configured = job.given().configured;
  for (const char* list : {"SUBMIT_ATTRS", "SUBMIT_EXPRS"}) {
    for (const std::string& entry : configured.list(list)) {
      const std::size_t prefix = entry.starts_with('+') ? 1 : istarts_with(entry, "MY.") ? 3 : 0;
      if ((prefix > 0) != forced) continue;
      const std::string name = entry.substr(prefix);
      if (!classad::is_identifier(name))
        configured.reject(list, fmt::format("'{}' is no attribute's name", name));
      if (auto content = configured.expression(name)) job.set(name, std::move(*content));
    }
  }
}

}  // namespace

void set_starting_values(job_draft& job) {
  job.set("MyType", "Job");
  job.set("TargetType", "Machine");
  job.set("CondorVersion", condor_version_line());
  job.set("CondorPlatform", condor_platform_line());
  for (const char* seconds : {"RemoteWallClockTime", "RemoteUserCpu", "RemoteSysCpu",
                              "CumulativeRemoteUserCpu", "CumulativeRemoteSysCpu"}) {
    job.set(seconds, 0.0);
  }
  for (const char* count :
       {"ExitStatus", "NumCkpts", "NumJobStarts", "NumJobCompletions", "NumRestarts", "NumSystemHolds",
        "CommittedTime", "CommittedSlotTime", "CumulativeSlotTime", "TotalSuspensions", "LastSuspensionTime",
        "CumulativeSuspensionTime", "CommittedSuspensionTime", "CurrentHosts", "JobPrio"}) {
    job.set(count, 0);
  }
  job.set("MinHosts", 1);
  job.set("MaxHosts", 1);
  job.set("ExitBySignal", false);
  job.set("LeaveJobInQueue", false);
  if (job.may_look_around() && !job.given().file->path.empty())
    job.set("JobSubmitFile", job.given().file->path);
}

void set_site_defaults(job_draft& job) {
  set_listed_attributes(job, false);
}

void set_site_overrides(job_draft& job) {
  set_listed_attributes(job, true);
}

void set_hold(job_draft& job) {
  const bool held = job.boolean({"hold"}).value_or(false);
  job.set("JobStatus", held ? held_status : idle_status);
  if (!held) return;
  job.set("HoldReasonCode", submitted_on_hold);
  job.set("HoldReason", "submitted on hold at user's request");
}

void set_notification(job_draft& job) {
  constexpr std::array<std::string_view, 5> by_number{"never", "always", "complete", "error", "start"};
  auto given = job.find({"notification", "JobNotification"});
  if (!given) given = job.knob_as_command("JOB_DEFAULT_NOTIFICATION");
  const auto* found = given ? std::ranges::find(by_number, to_lower(given->text)) : by_number.begin();
  if (found == by_number.end()) given->reject("must be Never, Always, Complete, Error or Start");
  job.set("JobNotification", found - by_number.begin());
}

void set_retries(job_draft& job) {
  const auto most = job.integer({"max_retries", "JobMaxRetries"});
  const auto success = job.integer({"success_exit_code", "JobSuccessExitCode"});
  const auto until = job.find({"retry_until"});
  const auto own_test = job.find({"on_exit_remove", "OnExitRemove"});
  std::vector<classad::expr> reasons_to_stop;
  if (most || success || until) {
    job.set("JobMaxRetries", most ? *most : job.given().configured.integer("DEFAULT_JOB_MAX_RETRIES"));
    if (success) job.set("JobSuccessExitCode", *success);
    reasons_to_stop.push_back(job.expression("NumJobCompletions > JobMaxRetries"));
    reasons_to_stop.push_back(job.expression(success ? "ExitCode =?= JobSuccessExitCode" : "ExitCode =?= 0"));
  }
  if (until) {
    const classad::expr test = job.expression(*until);
    const classad::references mentioned = references_of(test);
    const classad::value code = job.constant(*until);
    const bool is_code = mentioned.my.empty() && mentioned.unscoped.empty() && is_stable(test) &&
                         code.type() == classad::value_type::integer;
    reasons_to_stop.push_back(is_code ? job.expression("ExitCode =?= " + to_string(code)) : test);
  }
  if (own_test) reasons_to_stop.push_back(job.expression(*own_test));
  if (!reasons_to_stop.empty()) job.set("OnExitRemove", any_of(reasons_to_stop));
}

void set_kill_signals(job_draft& job) {
  if (job.job_universe() != universe::vanilla) job.set("KillSig", "SIGTERM");
  for (const auto& [name, attribute] : {std::pair{"kill_sig", "KillSig"},
                                        {"remove_kill_sig", "RemoveKillSig"},
                                        {"hold_kill_sig", "HoldKillSig"}}) {
    const auto given = job.find({name, attribute});
    if (!given) continue;
    const auto number = signal_number(given->text);
    if (!number) given->reject("there is no such signal");
    job.set(attribute, signal_name(*number));
  }
}

void set_lease(job_draft& job) {
  auto given = job.find({"job_lease_duration", "JobLeaseDuration"});
  const universe chosen = job.job_universe();
  if (!given && chosen != universe::local && chosen != universe::scheduler && !job.has("JobLeaseDuration")) {
    given = job.knob_as_command("JOB_DEFAULT_LEASE_DURATION");
  }
  if (!given) return;
  const std::int64_t seconds = to_integer(given->text).value_or(0);
  const bool is_too_short = seconds > 0 && seconds < shortest_lease_seconds;
  if (is_too_short) job.warn(*given, fmt::format("raised to the least, {} seconds", shortest_lease_seconds));
  job.set("JobLeaseDuration", is_too_short ? classad::expr(shortest_lease_seconds) : job.expression(*given));
}

void set_concurrency_limits(job_draft& job) {
  const auto listed = job.find({"concurrency_limits"});
  const auto computed = job.find({"concurrency_limits_expr"});
  if (listed && computed) listed->reject("this cannot go with concurrency_limits_expr");
  if (computed) job.set("ConcurrencyLimits", job.expression(*computed));
  if (!listed) return;
  std::vector<std::string> limits = split_list(to_lower(listed->text));
  for (const std::string& limit : limits) {
    if (!is_concurrency_limit(limit)) listed->reject(fmt::format("'{}' is not NAME or NAME:NUMBER", limit));
  }
  std::ranges::sort(limits);
  job.set("ConcurrencyLimits", fmt::to_string(fmt::join(limits, ",")));
}

void set_accounting(job_draft& job) {
  auto group = find_accounting_name(job, {"accounting_group", "AccountingGroup"});
  const auto user = find_accounting_name(job, {"accounting_group_user", "AcctGroupUser"});
  if (job.boolean({"nice_user", "NiceUser"}).value_or(false)) {
    if (group) job.warnings().add("nice_user does not change the accounting_group that the job names");
    if (!group) group = job.knob("NICE_USER_ACCOUNTING_GROUP_NAME");
    job.set("MaxJobRetirementTime", 0);
  }
  if (!group && !user) return;
  const std::string member = user.value_or(job.given().who.owner);
  job.set("AcctGroupUser", member);
  if (group) job.set("AcctGroup", *group);
  job.set("AccountingGroup", group ? fmt::format("{}.{}", *group, member) : member);
}

void set_custom_attribute(job_draft& job, const macro& defined) {
  const std::string_view name = std::string_view(defined.name).substr(std::string_view("MY.").size());
  const auto given = job.find(job.macros().read(defined.name));
  if (!defined.value) return;
  if (!classad::is_identifier(name)) {
    command{*defined.value, &defined}.reject(
        "an attribute's name holds only letters, digits and underscores");
  }
  job.set(name, given ? job.expression(*given) : classad::expr());
}

}  // namespace troupe::submit
