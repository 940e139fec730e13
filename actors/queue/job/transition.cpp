#include "actors/queue/job/transition.hpp"

#include "actors/protocol/attributes.hpp"
#include "actors/queue/job/accounting.hpp"
#include "actors/queue/job/memory_policy.hpp"
#include "actors/queue/job/work_limits.hpp"

namespace troupe::actors::queue {

namespace {

const classad::name startd_ip_addr{"StartdIpAddr"};

const system_policy no_site_rules;

const classad::expr& avoiding_requirements() {
  static const classad::expr both =
      classad::parse_expr("UsualRequirements && TARGET.MyAddress =!= MY.StartdIpAddr");
  return both;
}

}  // namespace

bool avoids_a_machine(const job& row) {
  return row.ad.find_own(usual_requirements) != nullptr;
}

void transition::avoid_last_machine() {
  after_.ad.set(usual_requirements, *after_.ad.find(attr::requirements));
  after_.ad.set(attr::requirements, avoiding_requirements());
}

bool transition::stop_avoiding() {
  if (!avoids_a_machine(after_)) return false;
  // An edit may have replaced the clause meanwhile.
  if (*after_.ad.find(attr::requirements) == avoiding_requirements()) {
    after_.ad.set(attr::requirements, *after_.ad.find(usual_requirements));
  }
  return after_.ad.erase(usual_requirements);
}

void transition::refund_retries(int count) {
  const std::int64_t used = after_.ad.integer(attr::num_job_completions).value_or(0);
  after_.ad.set(attr::num_job_completions, std::max<std::int64_t>(used, count) - count);
}

bool transition::succeeded() const {
  return exit_ && !exit_->by_signal &&
         exit_->number == after_.ad.integer(attr::success_exit_code).value_or(0);
}

bool transition::hold(const hold_cause& cause) {
  if (after_.status != job_status::idle && after_.status != job_status::running) return false;
  if (after_.status == job_status::running && after_.attempt && after_.attempt->started) {
    announce_eviction({}, cause.reason);
  }
  enter(job_status::held);
  if (after_.cluster->is_capped) {
    after_.awaits_turn = true;
    after_.ad.set(attr::awaits_turn, true);
  }
  after_.ad.set(attr::hold_reason, cause.reason);
  after_.ad.set(attr::hold_reason_code, static_cast<int>(cause.code));
  after_.ad.set(attr::hold_reason_sub_code, cause.subcode);
  rename(attr::release_reason, attr::last_release_reason);
  increment(after_.ad, attr::num_holds);
  log(eventlog::held{cause.reason, static_cast<int>(cause.code), cause.subcode});
  announce(event_kind::held, cause.reason);
  return true;
}

bool transition::release(const std::string& reason) {
  if (after_.status != job_status::held) return false;
  enter(job_status::idle);
  rename(attr::hold_reason, attr::last_hold_reason);
  rename(attr::hold_reason_code, attr::last_hold_reason_code);
  rename(attr::hold_reason_sub_code, attr::last_hold_reason_sub_code);
  after_.ad.set(attr::release_reason, reason);
  log(eventlog::released{reason});
  announce(event_kind::released, reason);
  return true;
}

bool transition::remove(const std::string& reason) {
  if (after_.status == job_status::removed) return false;
  const bool had_ended = after_.status == job_status::completed;
  enter(job_status::removed);
  after_.ad.set(attr::remove_reason, reason);
  // Tools take the event to mean that the processes are gone, so a running job's waits for `finish`.
  if (!had_ended && after_.at_rest()) announce_removal();
  return true;
}

bool transition::force_remove() {
  if (after_.status != job_status::removed) return false;
  forced_out_ = true;
  if (after_.attempt) change_attempt(&attempt::abandoned);
  if (after_.engaged) disengage({});
  return true;
}

bool transition::vacate(bool fast) {
  if (!after_.attempt || (after_.status != job_status::running && !fast)) return false;
  change_attempt(fast ? &attempt::vacated_fast : &attempt::vacated);
  return true;
}

bool transition::edit(const classad::ad& changes) {
  after_.ad.update(changes);
  announce(event_kind::edited);
  return true;
}

bool transition::obey(const verdict& ruling) {
  if (ruling.wanted == verdict::action::hold) return hold(ruling.cause);
  if (ruling.wanted == verdict::action::release) return release(ruling.cause.reason);
  return ruling.wanted == verdict::action::remove && remove(ruling.cause.reason);
}

void transition::take_turn() {
  after_.awaits_turn = false;
  after_.ad.erase(attr::awaits_turn);
  after_.ad.set(attr::entered_current_status, now_);
}

void transition::assign(claim_id claim, const address& machine, const classad::ad& slot,
                        std::chrono::seconds lease) {
  classad::ad& ad = after_.ad;
  const auto epoch = static_cast<std::uint32_t>(increment(ad, attr::num_shadow_starts));
  after_.attempt =
      std::make_shared<const attempt>(attempt{.epoch = epoch,
                                              .claim = claim,
                                              .machine = machine,
                                              .lease_seconds = static_cast<std::int32_t>(lease.count())});
  enter(job_status::running);
  stop_avoiding();
  ad.set(startd_ip_addr, slot.evaluate(attr::my_address));
  increment(ad, attr::job_run_count);
  ad.set(attr::remote_host, slot.evaluate(attr::name));
  ad.set(attr::job_current_start_date, now_);
  ad.set(attr::shadow_bday, now_);
  if (!ad.contains(attr::job_start_date)) ad.set(attr::job_start_date, now_);
  ad.set(attr::remote_user_cpu, 0.0);
  ad.set(attr::remote_sys_cpu, 0.0);
  if (runs_beside_server(ad)) return;
  const resources size = resources_of(slot);
  ad.set(attr::cpus_provisioned, size.cpus);
  ad.set(attr::memory_provisioned, size.memory_mib);
  ad.set(attr::disk_provisioned, size.disk_kib);
  record_allotments(ad, slot);
}

void transition::start(const attempt_started& facts) {
  if (after_.attempt->started) return;  // A resumed claim tells it again.
  change_attempt(&attempt::started);
  increment(after_.ad, attr::num_job_starts);
  after_.ad.set(attr::job_current_start_executing_date, now_);
  if (after_.status != job_status::running)
    return;  // A command has overtaken it, and readers of the log know.

  eventlog::executing event{.host = facts.slot->string(attr::my_address).value_or("")};
  if (!runs_beside_server(after_.ad)) {
    const resources size = resources_of(*facts.slot);
    event.slot_name = facts.slot->string(attr::name).value_or("");
    event.scratch_folder = facts.sandbox;
    event.cpus = size.cpus;
    event.disk_kib = size.disk_kib;
    event.memory_mib = size.memory_mib;
  }
  log(event);
  announce(event_kind::started);
  events_.back().machine = after_.ad.string(attr::remote_host).value_or("");
  events_.back().cpus = static_cast<int>(after_.ad.integer(attr::cpus_provisioned).value_or(1));
}

void transition::update_usage(const process::usage& used) {
  const auto memory_before = after_.ad.integer(attr::memory_usage).value_or(0);
  record_usage(after_.ad, used, now_);
  const auto memory = after_.ad.integer(attr::memory_usage).value_or(0);
  if (memory > memory_before && after_.status == job_status::running) {
    log(eventlog::image_size{after_.ad.integer(attr::image_size).value_or(0), memory, used.peak_memory_kib});
  }
}

void transition::finish(const attempt_outcome& outcome) {
  const std::shared_ptr<const attempt> ended = std::exchange(after_.attempt, nullptr);
  forced_out_ = ended->abandoned;
  rename(attr::remote_host, attr::last_remote_host);
  forget(attr::shadow_bday);
  end_run(outcome, ended->started);
}

void transition::engage() {
  after_.engaged = true;
  after_.ad.set(engaged_since, now_);
}

void transition::start_elsewhere(const std::string& host) {
  if (after_.status != job_status::idle) return;
  classad::ad& ad = after_.ad;
  enter(job_status::running);
  increment(ad, attr::num_job_starts);
  ad.set(attr::job_current_start_date, now_);
  ad.set(attr::job_current_start_executing_date, now_);
  if (!ad.contains(attr::job_start_date)) ad.set(attr::job_start_date, now_);
  log(eventlog::executing{.host = host});
  announce(event_kind::started);
  events_.back().machine = host;
}

void transition::disengage(const attempt_outcome& outcome) {
  after_.engaged = false;
  after_.ad.erase(engaged_since);
  if (after_.status == job_status::idle) {
    if (outcome.hold) hold(*outcome.hold);
    return;
  }
  const auto running = static_cast<int>(job_status::running);
  end_run(outcome,
          after_.status == job_status::running || after_.ad.integer(attr::last_job_status) == running);
}

void transition::end_run(const attempt_outcome& outcome, bool started) {
  if (started) record_run(after_.ad, outcome, now_);

  if (after_.status == job_status::running) return finish_running(outcome, started);
  if (after_.status != job_status::removed) return;  // It was held meanwhile, which said all there is to say.
  const bool was_running = after_.ad.integer(attr::last_job_status) == static_cast<int>(job_status::running);
  if (started && was_running) announce_eviction(outcome, after_.ad.string(attr::remove_reason).value_or(""));
  announce_removal();
}

void transition::finish_running(const attempt_outcome& outcome, bool started) {
  // The next memory request is decided here. An ending that proves costly goes to the examiner.
  const classad::step_limit ample(batch_steps);
  exit_ = outcome.exit;
  if (exit_) record_exit(after_.ad, *exit_);
  if (const auto reason =
          outcome.hold ? raise_memory_request(after_.ad, *outcome.hold, now_) : std::nullopt) {
    announce_eviction(outcome, *reason);
    enter(job_status::idle);
  } else if (outcome.hold) {
    if (started) announce_eviction(outcome, outcome.hold->reason);
    hold(*outcome.hold);
  } else if (outcome.exit) {
    complete(outcome);
  } else {
    if (started) {
      announce_eviction(outcome, outcome.interruption);
    } else if (outcome.fault) {
      log(eventlog::shadow_exception{outcome.interruption, outcome.bytes_out, outcome.bytes_in});
    }
    enter(job_status::idle);
  }
}

void transition::complete(const attempt_outcome& outcome) {
  classad::ad& ad = after_.ad;
  increment(ad, attr::num_job_completions);
  const std::optional<verdict> ruling = exit_verdict(after_, site_ ? *site_ : no_site_rules, now_);
  if (ruling && obey(*ruling)) return;
  if (ruling) {
    enter(job_status::idle);
    log(eventlog::evicted{.run = run_usage(ad, outcome),
                          .requeued_after = outcome.exit,
                          .reason = ruling->cause.reason,
                          .resources = resource_table(ad, before_->ad)});
    announce(event_kind::requeued, {}, *outcome.exit);
    return;
  }
  enter(job_status::completed);
  ad.set(attr::completion_date, now_);
  log(eventlog::terminated{.status = *outcome.exit,
                           .run = run_usage(ad, outcome),
                           .total = total_usage(ad),
                           .resources = resource_table(ad, before_->ad)});
  announce(event_kind::terminated, {}, *outcome.exit);
}

bool transition::leaves_queue() const {
  if (leaves_) return *leaves_;
  const classad::work_allowance allowance(quick_review_steps);
  return may_leave() && !allowance.is_used_up();
}

bool transition::may_leave() const {
  if (!after_.at_rest() || !after_.has_ended()) return false;
  const classad::step_limit in_full(classad::max_evaluation_steps);
  return forced_out_ || !after_.ad.evaluate(attr::leave_job_in_queue, nullptr, now_).is_true();
}

void transition::enter(job_status status) {
  after_.ad.set(attr::last_job_status, static_cast<int>(after_.status));
  after_.ad.set(attr::job_status, static_cast<int>(status));
  after_.ad.set(attr::entered_current_status, now_);
  after_.status = status;
}

void transition::forget(const classad::name& attribute) {
  after_.ad.erase(attribute);
  if (after_.ad.contains(attribute)) after_.ad.set(attribute, {});  // The cluster's would show through.
}

void transition::rename(const classad::name& from, const classad::name& to) {
  const classad::value old = after_.ad.evaluate(from);
  if (old.is_undefined()) return;
  after_.ad.set(to, old);
  forget(from);
}

void transition::change_attempt(bool attempt::*flag) {
  attempt changed = *after_.attempt;
  changed.*flag = true;
  after_.attempt = std::make_shared<const attempt>(std::move(changed));
}

void transition::announce_eviction(const attempt_outcome& outcome, const std::string& reason) {
  log(eventlog::evicted{.run = run_usage(after_.ad, outcome),
                        .reason = reason,
                        .resources = resource_table(after_.ad, before_->ad)});
  announce(event_kind::evicted, reason);
}

void transition::announce_removal() {
  const std::string reason = after_.ad.string(attr::remove_reason).value_or("");
  log(eventlog::aborted{reason});
  announce(event_kind::removed, reason);
}

void transition::log(const eventlog::event& what) {
  if (after_.ad.contains(attr::user_log))
    eventlog::append_event(log_text_, {after_.cluster->id, after_.proc}, now_, what);
}

void transition::announce(event_kind kind, std::string reason, eventlog::exit_status status) {
  events_.push_back({0, now_, after_.id(), after_.cluster->owner, kind, status.number, status.by_signal,
                     std::move(reason), after_.cluster->serial});
}

}  // namespace troupe::actors::queue
