#include <fmt/format.h>

#include "actors/execute/eviction.hpp"
#include "actors/execute/slot.hpp"
#include "actors/protocol/attributes.hpp"

// How a slot evicts its job, and what it shows of it.
namespace troupe::actors::execute {

void slot::on_evict(const evict_job& order) {
  if (order.for_drain) {
    state_.draining = order.how;
  } else {
    state_.evicting = std::max(state_.evicting, order.how);
  }
  retire(order.cause);
  apply_policy();
  advertise();
}

void slot::on_stop_role(const stop_role&) {
  retire("The machine is stopping");
  if (!job_running() || state_.attempt->killing == pace::fast) return;
  const duration asked = plan_kill(pace::quick, {}, *settings_, *state_.attempt->job_ad).vacate_time;
  kill_job(pace::quick, std::min(asked, settings_->killing_timeout));
}

/// The job's event names the cause that stood when the job was signalled.
void slot::retire(const std::string& cause) {
  const bool signalled = state_.attempt && state_.attempt->killing != pace::peaceful;
  const bool new_cause = !cause.empty() && cause != state_.cause && !signalled;
  if (new_cause) state_.cause = cause;
  if (!std::exchange(state_.retiring, true) || new_cause) link_->send(claim_retiring{state_.cause});
}

void slot::apply_policy() {
  const bool may_preempt = settings_->preempt && state_.evicting == pace::peaceful;
  if (!job_running() || (!may_preempt && std::max(state_.evicting, state_.draining) == pace::peaceful))
    return;
  const attempt_state& attempt = *state_.attempt;
  const classad::ad job = measured_job_ad();
  classad::ad shown = state_.ad;
  shown.update(activity());
  shown.set("TotalJobRunTime", attempt.started ? (now() - attempt.started_at) / std::chrono::seconds(1) : 0);
  world().wake_at(now() + settings_->polling_interval);

  if (may_preempt && attempt.started &&
      classad::evaluate(*settings_->preempt, shown, &job, unix_time()).is_true())
    return on_evict({pace::graceful, "The machine's PREEMPT expression became true"});

  const pace how = std::max(state_.evicting, state_.draining);
  if (how <= attempt.killing || (attempt.killing != pace::peaceful && how != pace::fast)) return;
  const duration retirement_left =
      attempt.started ? retirement_time(*settings_, shown, job, unix_time()) - (now() - attempt.started_at)
                      : duration::zero();
  const kill_times plan = plan_kill(how, retirement_left, *settings_, job);
  if (plan.until_soft_kill > duration::zero()) return world().wake_at(now() + plan.until_soft_kill);
  kill_job(how, plan.vacate_time);
}

void slot::kill_job(pace how, duration vacate_time) {
  attempt_state& attempt = *state_.attempt;
  attempt.killing = how;
  attempt.killing_date = unix_time();
  world().log(fmt::format("{} evicts job {}: {}", state_.ad.string(attr::name).value_or(""),
                          to_string(attempt.job), state_.cause));
  process::stop_job order = stop_order(*attempt.job_ad, stop_reason::vacate, vacate_time);
  order.grace_ms = std::chrono::duration_cast<std::chrono::milliseconds>(vacate_time).count();
  keeper_->send(order);
  advertise();
}

classad::ad slot::measured_job_ad() const {
  classad::ad job = *state_.attempt->job_ad;
  if (const process::usage& used = state_.attempt->used; used.peak_memory_kib > 0) {
    job.update({{attr::resident_set_size, used.peak_memory_kib},
                {attr::image_size, used.peak_memory_kib},
                {attr::memory_usage, (used.peak_memory_kib + 1023) / 1024},
                {attr::disk_usage, used.disk_kib},
                {attr::cpus_usage, state_.attempt->load}});
  }
  return job;
}

classad::ad slot::activity() const {
  classad::ad shown;
  if (state_.retiring) shown.set("Activity", "Retiring");
  if (!state_.attempt) return shown;
  const attempt_state& attempt = *state_.attempt;
  shown.update({{"JobId", to_string(attempt.job)},
                {attr::global_job_id, attempt.job_ad->evaluate(attr::global_job_id)},
                {"CurrentRank", classad::rank(state_.ad, *attempt.job_ad, unix_time())},
                {"LoadAvg", attempt.load},
                {"CondorLoadAvg", attempt.load}});
  if (attempt.started)
    shown.update({{"JobStart", attempt.start_date}, {"EnteredCurrentActivity", attempt.start_date}});
  if (attempt.killing != pace::peaceful) {
    shown.update({{"State", "Preempting"},
                  {"Activity", attempt.killing == pace::fast ? "Killing" : "Vacating"},
                  {"EnteredCurrentState", attempt.killing_date},
                  {"EnteredCurrentActivity", attempt.killing_date}});
  }
  classad::ad whole = state_.ad;
  whole.update(shown);
  shown.set("MaxJobRetirementTime",
            retirement_time(*settings_, whole, measured_job_ad(), unix_time()).count());
  return shown;
}

void slot::advertise(urgency report) {
  advertise_at_.reset();
  state_.activity = activity();
  send(machine_, slot_changed{state_.claim, state_.activity, report});
}

}  // namespace troupe::actors::execute
