#include "actors/execute/slot.hpp"

#include <fmt/format.h>

#include <cmath>

#include "actors/execute/launch.hpp"
#include "actors/protocol/attributes.hpp"
#include "runtime/classad/forms.hpp"
#include "runtime/classad/limits.hpp"
#include "runtime/classad/work.hpp"
#include "runtime/process/keeper/report_interval.hpp"
#include "runtime/process/lasting_host.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/overloaded.hpp"

namespace troupe::actors::execute {

namespace {

/// Short jobs would flood the collector if each were advertised.
constexpr std::chrono::seconds advertising_delay{1};
/// Each report of usage is a synced change at the queue server, and a large pool sends little else.
constexpr std::chrono::minutes longest_usage_spacing{5};
constexpr double least_change_of_load = 0.02;

}  // namespace

void slot::start() {
  ready_since_ = now();
  link_.emplace(world(), state_.shadow);
  const auto on_event = [post = world().own_mailbox()](process::keeper_event event) {
    post(std::move(event));
  };
  if (adopting_from_) {
    keeper_ = adopting_from_->adopt(state_.keeper, on_event);
    if (!state_.attempt || state_.attempt->awaits_inputs) return end_claim("its node has restarted");
    // A shadow on this node has gone with the old process, and its successor will ask.
    if (state_.shadow.node != world().self().node) resume_with_shadow();
    // If its result was committed, the release was lost. A server that starts with it is there by then.
    ready_since_ -= ordered_link::first_retry;
    world().wake_at(advertise_at_.emplace(now() + advertising_delay));
    return;
  }
  keeper_ = host_.open_keeper(state_.account, settings_->execute_folder, on_event);
  link_->send(claim_accepted{share(state_.ad), /*keeps_cluster_ad=*/true});
}

bool slot::receive(const message& content) {
  if (sender() == link_->peer()) {
    return leaving_ || !link_->accept(mail()) ||
           dispatch(content, this, &slot::on_start, &slot::on_stop, &slot::on_heartbeat, &slot::on_release) ||
           pass_to_keeper(content);
  }
  if (sender() == machine_) {
    return dispatch(content, this, &slot::on_resume, &slot::on_evict, &slot::on_stop_role,
                    &slot::on_hand_over, &slot::on_peek, &slot::on_terminal);
  }
  return dispatch(content, this, &slot::on_keeper, &slot::on_disowned, &slot::on_detached);
}

void slot::on_start(const start_attempt& sent) {
  if (state_.retiring) return end_claim("the slot takes no more jobs");
  start_attempt order = sent;
  order.job_ad = ads_received_.unpack(sent);
  if (!order.job_ad) return end_claim("a job came without its cluster's ad");
  // The machine judged the first job's request when it carved this slot.
  if (state_.attempt && !classad::accepts(state_.ad, *order.job_ad, unix_time())) {
    return end_claim("the machine's START expression refuses the job");
  }
  if (must_await_trial(*order.job_ad, settings_->launch.containers))
    return end_claim("the machine has yet to try its containers");
  state_.attempt = {order.attempt, order.job, order.epoch, order.job_ad, order.paths.has_inputs};
  state_.lease.set_term(order.lease);
  state_.lease.confirm(ready_since_);
  keep_lease();
  try {
    const classad::work_allowance allowance(classad::max_evaluation_steps);
    process::run_job launch = launch_order(order, state_.ad, settings_->launch, unix_time());
    if (allowance.is_used_up()) throw input_error("the job's attributes take too long to evaluate");
    classad::ad own = state_.ad;
    own.set_parent(nullptr);
    own.set("CurrentRank", classad::rank(state_.ad, *order.job_ad, unix_time()));
    launch.job_ad = printer_.long_form(*order.job_ad);
    launch.machine_ad.reserve(2 * settings_->ad_text.size());
    launch.machine_ad += settings_->ad_text;
    classad::append_long(launch.machine_ad, own, classad::order::any);
    keeper_->send(std::move(launch));
  } catch (const input_error& fault) {
    report_result(state_.attempt->failed.emplace(
        process::start_failed{order.attempt, process::start_stage::execute, {0, fault.what()}}));
  }
  if (!advertise_at_) world().wake_at(advertise_at_.emplace(now() + advertising_delay));
}

void slot::on_stop(const stop_attempt& order) {
  if (job_running()) keeper_->send(stop_order(*state_.attempt->job_ad, order.why, settings_->vacate_time));
}

/// The table of wire types decides which of a keeper's requests a shadow may send.
bool slot::pass_to_keeper(const message& content) {
  if (auto& attempt = state_.attempt) {
    if (content.get<process::run_again>()) {
      // An eviction that came between two runs has found nothing to signal.
      if (!state_.cause.empty()) {
        end_claim(state_.cause);
        return true;
      }
      attempt->ended.reset();
      world().wake_at(now());
    }
    if (content.get<process::stream_taken>()) attempt->unwritten_stream.reset();
    if (content.get<process::pack_outputs>()) attempt->chunks_owed = 0;
    if (content.get<process::pull_output>() && attempt->chunks_owed) ++*attempt->chunks_owed;
  }
  // A shadow on this node shares the message, and may send it again.
  if (auto* input = content.get<process::feed_input>(); input && sender().node != world().self().node) {
    keeper_->send(std::move(*input));
    return true;
  }
  return [&]<class... Request>(std::type_identity<std::variant<Request...>>) {
    return ((content.get<Request>() && (keeper_->send(*content.get<Request>()), true)) || ...);
  }(std::type_identity<process::keeper_request>{});
}

void slot::on_heartbeat(const heartbeat& echo) {
  state_.lease.confirm(std::min(echo.sent, now()));
  keep_lease();
}

void slot::on_release(const release_claim&) {
  close();
}

void slot::on_keeper(process::keeper_event& event) {
  auto& attempt = state_.attempt;
  const auto on_event = overloaded{
      [&](process::job_started& started) { on_job_started(started); },
      [&](process::usage_report& report) { on_usage(report); },
      [&](process::packed_output& packed) { on_packed(packed); },
      [&](process::streamed_output& part) {
        link_->send(attempt->unwritten_stream.emplace(std::move(part)));
      },
      [&](process::start_failed& failed) { report_result(attempt->failed.emplace(std::move(failed))); },
      [&](process::job_ended& ended) {
        if (ended.lease_expired) return end_claim("the lease ran out");
        report_result(attempt->ended.emplace(ended));
      },
      [&](auto& other) { link_->send(std::move(other)); },
  };
  std::visit(overloaded{[&](process::keeper_lost& lost) { end_claim(std::move(lost.cause)); },
                        [&](process::file_peeked& seen) { on_peeked(seen); },
                        [&](process::terminal_answer& given) { on_terminal_answer(given); },
                        [&](auto& news) {
                          if (attempt && news.attempt == attempt->number) on_event(news);
                        }},
             event);
}

void slot::on_job_started(const process::job_started& started) {
  attempt_state& attempt = *state_.attempt;
  attempt.awaits_inputs = false;
  attempt.started_at = attempt.measured_at = now();
  attempt.start_date = unix_time();
  usage_due_ = now();
  link_->send(attempt.started.emplace(started));
  if (!advertise_at_) world().wake_at(advertise_at_.emplace(now() + advertising_delay));
}

void slot::on_usage(const process::usage_report& report) {
  attempt_state& attempt = *state_.attempt;
  const auto cpu_time = [](const process::usage& used) {
    return std::chrono::duration<double, std::micro>(used.user_cpu_us + used.system_cpu_us);
  };
  if (now() > attempt.measured_at)
    attempt.load = (cpu_time(report.used) - cpu_time(attempt.used)) / (now() - attempt.measured_at);
  const bool has_grown = report.used.peak_memory_kib != attempt.used.peak_memory_kib ||
                         report.used.disk_kib != attempt.used.disk_kib;
  attempt.used = report.used;
  attempt.measured_at = now();
  if (has_grown || now() >= usage_due_) {
    send_usage();
  } else {
    world().wake_at(held_usage_until_.emplace(usage_due_ +
                                              2 * process::report_interval(usage_due_ - attempt.started_at)));
  }
  // A job's load is never quite the same twice, and each change is a report that the manager must take.
  const double load_shown = state_.activity.real("LoadAvg").value_or(0);
  if (!advertise_at_ && (has_grown || std::abs(attempt.load - load_shown) >= least_change_of_load))
    advertise(urgency::none);
}

void slot::send_usage() {
  const attempt_state& attempt = *state_.attempt;
  link_->send(process::usage_report{attempt.number, attempt.used});
  held_usage_until_.reset();
  // The keeper's reports come at doubling ages, so every other one passes.
  usage_due_ = now() + std::min<duration>(2 * (now() - attempt.started_at), longest_usage_spacing);
}

void slot::on_packed(process::packed_output& packed) {
  attempt_state& attempt = *state_.attempt;
  if (attempt.stale_chunks > 0) {
    attempt.stale_chunks = packed.part.last ? 0 : attempt.stale_chunks - 1;
    return;
  }
  if (packed.part.last) attempt.chunks_owed.reset();
  if (attempt.chunks_owed) --*attempt.chunks_owed;
  link_->send(std::move(packed));
}

void slot::report_result(message result) {
  const duration worklife = settings_->claim_worklife;
  if (worklife >= duration::zero() && now() - state_.opened >= worklife) retire("");
  state_.attempt->awaits_inputs = false;
  held_usage_until_.reset();
  ready_since_ = now();
  link_->send(std::move(result));
}

void slot::on_resume(const resume_claim& request) {
  if (request.shadow == link_->peer()) return link_->send_unordered(heartbeat{now()});
  link_.emplace(world(), state_.shadow = request.shadow);
  // An attempt that was still taking its inputs starts afresh more simply than its stream would resume.
  const auto& attempt = state_.attempt;
  if (!attempt || attempt->job != request.job || attempt->epoch != request.epoch || attempt->awaits_inputs) {
    return end_claim("the job had not started there");
  }
  resume_with_shadow();
}

void slot::resume_with_shadow() {
  attempt_state& attempt = *state_.attempt;
  // The shadow will fetch the outputs from their beginning.
  attempt.stale_chunks += std::exchange(attempt.chunks_owed, std::nullopt).value_or(0);
  ready_since_ = now();
  link_->send(claim_resumed{share(state_.ad), attempt.number, /*keeps_cluster_ad=*/true});
  if (state_.retiring) link_->send(claim_retiring{state_.cause});
  if (attempt.started) link_->send(*attempt.started);
  if (attempt.unwritten_stream) link_->send(*attempt.unwritten_stream);
  if (attempt.failed) link_->send(*attempt.failed);
  if (attempt.ended) link_->send(*attempt.ended);
  link_->send_unordered(heartbeat{now()});
}

void slot::on_disowned(const check_claim& verdict) {
  if (sender() == address{state_.shadow.node, names::server} &&
      verdict.attempt == (state_.attempt ? state_.attempt->number : 0)) {
    end_claim("the queue server has no job on this claim");
  }
}

void slot::on_hand_over(const hand_over& order) {
  leaving_ = true;
  order.host->detach(*keeper_, [post = world().own_mailbox()](int number) { post(keeper_detached{number}); });
}

void slot::on_detached(const keeper_detached& detached) {
  refuse_open_peeks();
  refuse_terminal_calls();
  state_.keeper = detached.number;
  send(machine_, slot_left{std::move(state_)});
  world().quit();
}

void slot::wake() {
  if (leaving_) return;
  lease& terms = state_.lease;
  if (now() >= terms.deadline()) return end_claim("the lease ran out");
  if (now() >= terms.next_beat()) {
    terms.beat(now());
    link_->send_unordered(heartbeat{now()});
  }
  world().wake_at(std::min(terms.next_beat(), terms.deadline()));

  const bool shadow_silent = link_->retry();
  if (!job_running() && (shadow_silent || now() - ready_since_ >= ordered_link::first_retry)) {
    send({state_.shadow.node, names::server},
         check_claim{state_.claim, state_.attempt ? state_.attempt->number : 0});
  }
  if (!job_running()) world().wake_at(now() + ordered_link::slowest_retry);

  if (held_usage_until_ && now() >= *held_usage_until_) send_usage();
  if (held_usage_until_) world().wake_at(*held_usage_until_);
  apply_policy();
  if (advertise_at_ && now() >= *advertise_at_) advertise(urgency::soon);
  if (advertise_at_) world().wake_at(*advertise_at_);
}

void slot::keep_lease() {
  if (const auto deadline = state_.lease.news_for_keeper()) {
    using std::chrono::milliseconds;
    // A server on this node sleeps when the machine does, so a closed laptop need not lose its jobs.
    const bool counts_sleep = state_.shadow.node != world().self().node;
    keeper_->send(process::renew_lease{std::chrono::duration_cast<milliseconds>(*deadline - now()).count(),
                                       counts_sleep});
  }
  world().wake_at(state_.lease.next_beat());
}

void slot::end_claim(std::string cause) {
  world().log(fmt::format("{} ends its claim: {}", state_.ad.string(attr::name).value_or(""), cause));
  link_->send_unordered(claim_ended{std::move(cause)});
  close();
}

void slot::close() {
  refuse_open_peeks();
  refuse_terminal_calls();
  keeper_.reset();
  send(machine_, slot_closed{state_.claim});
  world().quit();
}

}  // namespace troupe::actors::execute
