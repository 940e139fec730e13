#include <fmt/format.h>

#include "actors/queue/server/server.hpp"

namespace troupe::actors::queue {

namespace {

/// A broken machine fails a job in milliseconds, and would use up its retries before any other had a turn. So
/// a retry keeps away from where it failed: for long if its cluster also runs elsewhere, and otherwise just
/// long enough for a free machine to take it.
constexpr std::chrono::seconds long_avoidance{120};
constexpr std::chrono::seconds short_avoidance{2};

}  // namespace

void server::watch_exit(transition& change) {
  const job& before = *change.before();
  if (!change.exit() || runs_beside_server(before.ad)) return;
  const address& machine = before.attempt->machine;

  if (change.succeeded()) {
    for (const auto& verdict : machines_.succeeded(before.id(), machine, now())) set_machine_aside(verdict);
    return;
  }
  if (machines_.is_aside(machine, now())) {
    if (change.after().status != job_status::completed) change.refund_retries(1);
  } else {
    machines_.failed(before.id(), machine);
  }
  const bool has_choice = machines_.has_choice(before.cluster->id);
  if (change.after().runnable() && (has_choice || machine.node != world().self().node)) {
    change.avoid_last_machine();
    end_avoidance_at(now() + (has_choice ? long_avoidance : short_avoidance), before.id());
  }
}

void server::set_machine_aside(const machine_watch::verdict& verdict) {
  const std::string cause =
      fmt::format("it failed job after job of {}, and {} of them then succeeded elsewhere",
                  services_->settings.name, machine_watch::witnesses_needed);
  world().log(fmt::format("Setting the machine of node {} aside: {}", verdict.machine.node, cause));
  send(verdict.machine, set_aside{machine_watch::time_aside, cause});
  for (const auto& [id, failures] : verdict.failures) {
    if (job_ptr row = queue_->jobs().find(id); row && !row->moving && row->status != job_status::completed) {
      transition change(std::move(row), unix_time());
      change.refund_retries(failures);
      apply_command(change);
    }
  }
}

void server::end_avoidance_at(time_point when, job_id job) {
  avoidances_.emplace(when, job);
  world().wake_at(when);
}

void server::end_due_avoidances() {
  for (; !avoidances_.empty() && avoidances_.begin()->first <= now();
       avoidances_.erase(avoidances_.begin())) {
    if (job_ptr row = queue_->jobs().find(avoidances_.begin()->second); row && !row->moving) {
      transition change(std::move(row), unix_time());
      if (change.stop_avoiding()) apply_command(change);
    }
  }
  if (!avoidances_.empty()) world().wake_at(avoidances_.begin()->first);
}

}  // namespace troupe::actors::queue
