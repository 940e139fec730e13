#include "actors/queue/job/policy.hpp"

#include <fmt/format.h>

#include "actors/protocol/attributes.hpp"

namespace troupe::actors::queue {

namespace {

using action = verdict::action;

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

std::optional<verdict> running_verdict(const job& row, const classad::ad& ad, std::int64_t now) {
  if (auto found = if_too_long(ad, attr::allowed_job_duration, attr::job_current_start_date, "job",
                               hold_code::job_duration_exceeded, now)) {
    return found;
  }
  if (!row.attempt->started) return std::nullopt;
  if (auto found = if_too_long(ad, attr::allowed_execute_duration, attr::job_current_start_executing_date,
                               "execute", hold_code::job_execute_exceeded, now)) {
    return found;
  }
  return if_fires(ad, attr::periodic_vacate, action::vacate, now);
}

}  // namespace

bool needs_watching(const job& row) {
  if (row.moving) return false;
  if (row.status == job_status::completed || row.status == job_status::removed)
    return true;  // LeaveJobInQueue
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

std::optional<verdict> periodic_verdict(const job& row, std::int64_t now) {
  if (row.status == job_status::removed) return std::nullopt;
  classad::ad ad = row.ad;
  if (row.status == job_status::running && row.attempt) {
    // As in HTCondor, policy sees the current run in the total.
    const auto this_run = now - ad.integer(attr::job_current_start_date).value_or(now);
    ad.set(attr::remote_wall_clock_time,
           ad.real(attr::remote_wall_clock_time).value_or(0) + static_cast<double>(this_run));
    if (auto found = running_verdict(row, ad, now)) return found;
  }
  if (const auto due = ad.integer(attr::timer_remove, nullptr, now); due && *due >= 0 && *due < now) {
    return verdict{action::remove, {"The job attribute TimerRemove has passed"}};
  }
  if (row.status == job_status::held) {
    // Only a person undoes what a person did.
    if (ad.integer(attr::hold_reason_code) != static_cast<int>(hold_code::user_request)) {
      if (auto found = if_fires(ad, attr::periodic_release, action::release, now)) return found;
    }
  } else if (row.status != job_status::completed) {
    if (auto found = if_fires(ad, attr::periodic_hold, action::hold, now)) return found;
  }
  return if_fires(ad, attr::periodic_remove, action::remove, now);
}

std::optional<verdict> exit_verdict(const job& row, std::int64_t now) {
  if (auto found = periodic_verdict(row, now)) return found;
  if (auto found = if_fires(row.ad, attr::on_exit_hold, action::hold, now)) return found;
  return if_fires(row.ad, attr::on_exit_remove, action::run_again, now, /*firing=*/false);
}

}  // namespace troupe::actors::queue
