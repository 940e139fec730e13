#include "actors/execute/slot.hpp"

#include <fmt/format.h>

#include "actors/execute/launch.hpp"
#include "actors/protocol/attributes.hpp"
#include "runtime/classad/forms.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/overloaded.hpp"

namespace troupe::actors::execute {

namespace {

/// Short jobs would flood the collector if each were advertised.
constexpr std::chrono::seconds advertising_delay{1};

}  // namespace

void slot::start() {
  opened_ = ready_since_ = now();
  keeper_ = host_.open_keeper(
      terms_.account, settings_->execute_folder,
      [post = world().own_mailbox()](process::keeper_event event) { post(std::move(event)); });
  lease_.emplace(now());
  link_.emplace(world(), terms_.shadow);
  link_->send(claim_accepted{terms_.ad});
}

bool slot::receive(const message& content) {
  if (sender() != link_->peer()) {
    return dispatch(content, this, &slot::on_keeper, &slot::on_resume, &slot::on_disowned,
                    &slot::on_stop_role);
  }
  return !link_->accept(mail()) ||
         dispatch(content, this, &slot::on_start, &slot::on_stop, &slot::on_stream_taken, &slot::on_heartbeat,
                  &slot::on_release) ||
         pass_to_keeper(content);
}

void slot::on_start(const start_attempt& order) {
  if (retiring_) return end_claim("the slot takes no more jobs");
  // The machine judged the first job's request when it carved this slot.
  if (attempt_ && !classad::accepts(*terms_.ad, *order.job_ad, unix_time())) {
    return end_claim("the machine's START expression refuses the job");
  }
  attempt_ = {order.attempt, order.job, order.epoch, *order.job_ad};
  lease_->set_term(order.lease);
  lease_->confirm(ready_since_);
  keep_lease();
  try {
    process::run_job launch = launch_order(order, *terms_.ad, settings_->launch, unix_time());
    classad::append_long(launch.machine_ad, ranked_ad(), classad::order::any);
    keeper_->send(std::move(launch));
  } catch (const input_error& fault) {
    report_result(process::start_failed{order.attempt, process::start_stage::execute, {0, fault.what()}});
  }
  if (!advertise_at_) world().wake_at(advertise_at_.emplace(now() + advertising_delay));
}

void slot::on_stop(const stop_attempt& order) {
  if (job_running()) keeper_->send(stop_order(attempt_->job_ad, order.why, settings_->vacate_time));
}

void slot::on_stream_taken(const process::stream_taken& taken) {
  if (attempt_) attempt_->unwritten_stream.reset();
  keeper_->send(taken);
}

/// The table of wire types decides which of a keeper's requests a shadow may send.
bool slot::pass_to_keeper(const message& content) {
  return [&]<class... Request>(std::type_identity<std::variant<Request...>>) {
    return ((content.get<Request>() && (keeper_->send(*content.get<Request>()), true)) || ...);
  }(std::type_identity<process::keeper_request>{});
}

void slot::on_heartbeat(const heartbeat& echo) {
  lease_->confirm(std::min(echo.sent, now()));
  keep_lease();
}

void slot::on_release(const release_claim&) {
  close();
}

void slot::on_keeper(process::keeper_event& event) {
  const auto on_event = overloaded{
      [&](process::job_started& started) { link_->send(attempt_->started.emplace(std::move(started))); },
      [&](process::streamed_output& part) {
        link_->send(attempt_->unwritten_stream.emplace(std::move(part)));
      },
      [&](process::start_failed& failed) { report_result(std::move(failed)); },
      [&](process::job_ended& ended) {
        if (ended.lease_expired) return end_claim("the lease ran out");
        report_result(ended);
      },
      [&](auto& other) { link_->send(std::move(other)); },
  };
  std::visit(overloaded{[&](process::keeper_lost& lost) { end_claim(std::move(lost.cause)); },
                        [&](auto& news) {
                          if (attempt_ && news.attempt == attempt_->number) on_event(news);
                        }},
             event);
}

void slot::report_result(message result) {
  const duration worklife = settings_->claim_worklife;
  if (worklife >= duration::zero() && now() - opened_ >= worklife) retire();
  ready_since_ = now();
  link_->send(attempt_->result.emplace(std::move(result)));
}

void slot::on_resume(const resume_claim& request) {
  if (request.shadow == link_->peer()) return link_->send_unordered(heartbeat{now()});
  link_.emplace(world(), request.shadow);
  // An attempt that was still taking its inputs starts afresh more simply than its stream would resume.
  if (!attempt_ || attempt_->job != request.job || attempt_->epoch != request.epoch || !attempt_->started) {
    return end_claim("the job had not started there");
  }
  ready_since_ = now();
  link_->send(claim_resumed{terms_.ad, attempt_->number});
  if (retiring_) link_->send(claim_retiring{});
  for (const auto& missed : {attempt_->started, attempt_->unwritten_stream, attempt_->result}) {
    if (missed) link_->send(*missed);
  }
  link_->send_unordered(heartbeat{now()});
}

void slot::on_disowned(const check_claim& verdict) {
  if (verdict.attempt == (attempt_ ? attempt_->number : 0))
    end_claim("the queue server has no job on this claim");
}

void slot::on_stop_role(const stop_role&) {
  retire();
  if (!job_running()) return;
  const duration longest = std::min(settings_->vacate_time, settings_->killing_timeout);
  keeper_->send(stop_order(attempt_->job_ad, stop_reason::vacate, longest));
}

void slot::retire() {
  if (!std::exchange(retiring_, true)) link_->send(claim_retiring{});
}

void slot::wake() {
  if (now() >= lease_->deadline()) return end_claim("the lease ran out");
  if (now() >= lease_->next_beat()) {
    lease_->beat(now());
    link_->send_unordered(heartbeat{now()});
  }
  world().wake_at(std::min(lease_->next_beat(), lease_->deadline()));

  const bool shadow_silent = link_->retry();
  if (!job_running() && (shadow_silent || now() - ready_since_ >= ordered_link::first_retry)) {
    send({link_->peer().node, names::server}, check_claim{terms_.claim, attempt_ ? attempt_->number : 0});
  }
  if (!job_running()) world().wake_at(now() + ordered_link::slowest_retry);

  if (advertise_at_ && now() >= *advertise_at_) advertise_job();
  if (advertise_at_) world().wake_at(*advertise_at_);
}

void slot::keep_lease() {
  if (const auto deadline = lease_->news_for_keeper()) {
    using std::chrono::milliseconds;
    // A server on this node sleeps when the machine does, so a closed laptop need not lose its jobs.
    const bool counts_sleep = link_->peer().node != world().self().node;
    keeper_->send(process::renew_lease{std::chrono::duration_cast<milliseconds>(*deadline - now()).count(),
                                       counts_sleep});
  }
  world().wake_at(lease_->next_beat());
}

classad::ad slot::ranked_ad() {
  classad::ad ranked = *terms_.ad;
  ranked.set("CurrentRank", classad::rank(*terms_.ad, attempt_->job_ad, unix_time()));
  return ranked;
}

void slot::advertise_job() {
  advertise_at_.reset();
  classad::ad shown = ranked_ad();
  shown.set("JobId", to_string(attempt_->job));
  shown.set(attr::global_job_id, attempt_->job_ad.evaluate(attr::global_job_id));
  send(terms_.machine, slot_changed{terms_.claim, share(std::move(shown))});
}

void slot::end_claim(std::string cause) {
  world().log(fmt::format("{} ends its claim: {}", terms_.ad->string(attr::name).value_or(""), cause));
  link_->send_unordered(claim_ended{std::move(cause)});
  close();
}

void slot::close() {
  keeper_.reset();
  send(terms_.machine, slot_closed{terms_.claim});
  world().quit();
}

}  // namespace troupe::actors::execute
