#include "actors/queue/job/policy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/job/work_limits.hpp"

namespace troupe::actors::queue {

namespace {

using action = verdict::action;

/// A job that checkpoints itself has its allowed execute duration anew after each checkpoint.
const classad::name& start_of_execution(const classad::ad& ad) {
  static const classad::name last_checkpoint{"LastCheckpointTime"};
  const auto checkpoint = ad.integer(last_checkpoint);
  return checkpoint && checkpoint > ad.integer(attr::job_current_start_executing_date)
             ? last_checkpoint
             : attr::job_current_start_executing_date;
}

/// The verdict, if the expression has the value `firing`. The job's NAMEReason and NAMESubCode go with it.
std::optional<verdict> if_fires(const classad::ad& ad, const classad::name& expression, action wanted,
                                std::int64_t now, bool firing = true) {
  if (ad.boolean(expression, nullptr, now) != firing) return std::nullopt;
  std::string reason = ad.string(expression.text() + "Reason", nullptr, now).value_or("");
  if (reason.empty()) {
    reason =
        fmt::format("The job attribute {} expression '{}' evaluated to {}", expression.text(),
                    to_string(*ad.find(expression), classad::syntax::old_style), firing ? "TRUE" : "FALSE");
  }
  const auto subcode = ad.integer(expression.text() + "SubCode", nullptr, now).value_or(0);
  return verdict{wanted, {std::move(reason), hold_code::job_policy, static_cast<int>(subcode)}};
}

std::optional<verdict> if_too_long(const classad::ad& ad, const classad::name& limit,
                                   const classad::name& since, std::string_view what, hold_code code,
                                   std::int64_t now) {
  const auto allowed = ad.integer(limit, nullptr, now);
  if (!allowed || now - ad.integer(since).value_or(now) < *allowed) return std::nullopt;
  return verdict{action::hold,
                 {fmt::format("The job exceeded allowed {} duration of {} seconds", what, *allowed), code}};
}

std::optional<verdict> if_any_fires(const classad::ad& ad, const std::vector<system_rule>& rules,
                                    action wanted, std::int64_t now) {
  for (const system_rule& rule : rules) {
    if (!classad::evaluate(rule.test, ad, nullptr, now).is_true()) continue;
    std::string reason(classad::evaluate(rule.reason, ad, nullptr, now).text());
    if (reason.empty()) {
      reason = fmt::format("The system macro {} expression '{}' evaluated to TRUE", rule.knob,
                           to_string(rule.test, classad::syntax::old_style));
    }
    const auto subcode = classad::evaluate(rule.subcode, ad, nullptr, now).as_integer().value_or(0);
    return verdict{wanted, {std::move(reason), hold_code::system_policy, static_cast<int>(subcode)}};
  }
  return std::nullopt;
}

/// The limits that are times and not expressions.
std::optional<verdict> deadline_verdict(const job& row, const classad::ad& ad, std::int64_t now) {
  if (row.status == job_status::running && row.attempt) {
    if (auto found = if_too_long(ad, attr::allowed_job_duration, attr::job_current_start_date, "job",
                                 hold_code::job_duration_exceeded, now)) {
      return found;
    }
    if (auto found = if_too_long(ad, attr::allowed_execute_duration, start_of_execution(ad), "execute",
                                 hold_code::job_execute_exceeded, now);
        found && row.attempt->started) {
      return found;
    }
  }
  if (const auto due = ad.integer(attr::timer_remove, nullptr, now); due && *due >= 0 && *due < now)
    return verdict{action::remove, {"The job attribute TimerRemove has passed"}};
  return std::nullopt;
}

}  // namespace

bool needs_watching(const job& row) {
  if (row.moving) return false;
  if (row.has_ended()) return true;  // LeaveJobInQueue
  const auto can_fire = [&](const classad::name& expression) {
    const classad::expr* found = row.ad.find(expression);
    return found && (!found->literal() || found->literal()->is_true());
  };
  if (can_fire(attr::periodic_remove) || can_fire(attr::timer_remove)) return true;
  if (row.status == job_status::held) return can_fire(attr::periodic_release);
  return can_fire(attr::periodic_hold) ||
         (row.attempt && (can_fire(attr::periodic_vacate) || can_fire(attr::allowed_job_duration) ||
                          can_fire(attr::allowed_execute_duration)));
}

std::optional<std::int64_t> seconds_allowed(const job& row, std::int64_t now) {
  std::optional<std::int64_t> least;
  const auto consider = [&](const classad::name& limit, const classad::name& since) {
    const classad::expr* found = row.ad.find(limit);
    const auto allowed = found && found->literal() ? found->literal()->as_integer() : std::nullopt;
    if (!allowed) return;
    const auto bounded = [](std::int64_t seconds) { return std::clamp<std::int64_t>(seconds, 0, INT_MAX); };
    const std::int64_t start = std::max<std::int64_t>(row.ad.integer(since).value_or(now), 0);
    least = std::min(bounded(*allowed) - bounded(now - start), least.value_or(INT_MAX));
  };
  consider(attr::allowed_job_duration, attr::job_current_start_date);
  if (row.attempt->started) consider(attr::allowed_execute_duration, start_of_execution(row.ad));
  return least;
}

std::optional<verdict> periodic_verdict(const job& row, const system_policy& site, std::int64_t now,
                                        policy_scope scope) {
  // In HTCondor a job that waits for its turn would not exist yet.
  if (row.status == job_status::removed || (row.awaits_turn && row.status == job_status::idle))
    return std::nullopt;
  const classad::step_limit in_full(classad::max_evaluation_steps);
  const bool runs = row.status == job_status::running && row.attempt;
  classad::ad with_run;
  if (runs) {
    // As in HTCondor, policy sees the current run in the total.
    with_run = row.ad;
    const auto this_run = now - row.ad.integer(attr::job_current_start_date).value_or(now);
    with_run.set(attr::remote_wall_clock_time,
                 row.ad.real(attr::remote_wall_clock_time).value_or(0) + static_cast<double>(this_run));
  }
  const classad::ad& ad = runs ? with_run : row.ad;
  std::optional<verdict> found = scope == policy_scope::all ? deadline_verdict(row, ad, now) : std::nullopt;
  const auto consult = [&](const classad::name& own, const std::vector<system_rule>& rules, action wanted) {
    if (!found && scope == policy_scope::all) found = if_fires(ad, own, wanted, now);
    if (!found) found = if_any_fires(ad, rules, wanted, now);
  };
  if (row.status == job_status::held) {
    // Only a person undoes what a person did.
    if (ad.integer(attr::hold_reason_code) != static_cast<int>(hold_code::user_request))
      consult(attr::periodic_release, site.release, action::release);
  } else if (row.status != job_status::completed) {
    consult(attr::periodic_hold, site.hold, action::hold);
  }
  consult(attr::periodic_remove, site.remove, action::remove);
  if (runs && row.attempt->started) consult(attr::periodic_vacate, site.vacate, action::vacate);
  return found;
}

std::optional<verdict> exit_verdict(const job& row, const system_policy& site, std::int64_t now) {
  const classad::step_limit in_full(classad::max_evaluation_steps);
  if (auto found = periodic_verdict(row, site, now)) return found;
  if (auto found = if_fires(row.ad, attr::on_exit_hold, action::hold, now)) return found;
  return if_fires(row.ad, attr::on_exit_remove, action::run_again, now, /*firing=*/false);
}

}  // namespace troupe::actors::queue
