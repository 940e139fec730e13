#include "actors/queue/claim/shadow.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/claim/claim_ramp.hpp"
#include "actors/queue/claim/lease_term.hpp"
#include "actors/queue/claim/slot_ads.hpp"

namespace troupe::actors::queue {

namespace {

using namespace std::chrono_literals;

/// Time for the keeper to finish killing, and for two clocks that run at slightly different rates.
duration lease_margin(duration lease) {
  return 10s + lease / 100;
}

}  // namespace

shadow::shadow(shared_services services, address submitter, address machine, request_claim request)
    : services_(std::move(services)),
      submitter_(std::move(submitter)),
      machine_(std::move(machine)),
      claim_(request.claim),
      request_(std::make_unique<request_claim>(std::move(request))) {}

shadow::shadow(shared_services services, address submitter, job_ptr row, address job)
    : services_(std::move(services)),
      submitter_(std::move(submitter)),
      machine_(row->attempt->machine),
      claim_(row->attempt->claim),
      lease_(lease_term(*row, services_->settings.default_lease)),
      row_(std::move(row)),
      job_(std::move(job)) {}

void shadow::start() {
  heard_ = now();
  if (request_) wake();
}

void shadow::on_find_claim(const find_claim&) {
  searching_ = true;
  wake();
}

void shadow::wake() {
  check_stall();
  if (lost_) return;
  if (now() >= deadline()) {
    return lose_claim(link_ || !request_ ? "the machine was silent for longer than the lease"
                                         : "the machine did not answer");
  }
  world().wake_at(deadline());
  if (link_) link_->retry();
  if (request_) {
    send(machine_, *request_);
  } else if (searching_ && row_) {
    if (stalled_) link_->send_unordered(release_claim{});
    send(machine_, resume_claim{claim_, row_->id(), row_->attempt->epoch, world().self()});
  } else {
    return;
  }
  world().wake_at(
      now() + std::clamp<duration>(now() - heard_, ordered_link::first_retry, ordered_link::slowest_retry));
}

std::optional<time_point> shadow::stall_deadline() const {
  return run_ && !stalled_ ? run_->stall_deadline(services_->settings.output_patience) : std::nullopt;
}

void shadow::check_stall() {
  const auto due = stall_deadline();
  if (!due) return;
  if (now() < *due) return world().wake_at(*due);
  if (lost_ || !run_->needs_slot() || !eviction_cause_.empty()) return give_up_slot();
  // Work is thrown away only for someone who waits.
  send(submitter_, check_claim{claim_});
  world().wake_at(now() + std::min<duration>(services_->settings.output_patience, 1min));
}

void shadow::on_slot_wanted(const check_claim&) {
  const auto due = stall_deadline();
  if (sender() != submitter_ || !due || now() < *due) return;
  give_up_slot();
  wake();
}

/// The job may still be running, so the claim counts as lost only when the machine says so, or the lease
/// ends.
void shadow::give_up_slot() {
  stalled_ = std::make_unique<stall_counts::entry>(services_->stalls, row_->cluster->owner);
  world().log(fmt::format("Job {} gives up its slot, and waits for the file system of an output",
                          to_string(row_->id())));
  eviction_cause_ = "The slot was given up, because the file system of an output did not answer";
  run_->expect_eviction();
  give_up_claim(true);
  if (abandons_if_stalled_) return abandon();
  if (lost_) return report_close();
  searching_ = true;
  heard_ = now();
}

time_point shadow::deadline() const {
  return heard_ + (request_ ? grant_timeout : lease_ + lease_margin(lease_));
}

/// A slot comes back under a new address when its node restarts.
bool shadow::opens_link(const message& content) const {
  if (lost_ || sender().node != machine_.node || (link_ && sender() == link_->peer())) return false;
  return request_ ? content.get<claim_accepted>() != nullptr : content.get<claim_resumed>() != nullptr;
}

bool shadow::receive(const message& content) {
  if (opens_link(content)) link_.emplace(world(), sender());
  if (link_ && sender() == link_->peer()) return receive_from_slot(content);
  if (mail().sequence != 0) return true;  // It overtook the message that opens the link, and will come again.
  if (content.get<lane_reply>() || content.get<checkpoint_answer>()) {
    pass_to_run(content);
    return true;
  }
  return dispatch(content, this, &shadow::on_next_job, &shadow::on_begin, &shadow::on_free, &shadow::on_stop,
                  &shadow::on_abandon, &shadow::on_ended, &shadow::on_find_claim, &shadow::on_slot_wanted);
}

bool shadow::receive_from_slot(const message& content) {
  if (lost_) return true;
  if (stalled_) {
    link_->send_unordered(release_claim{});
    return true;
  }
  heard_ = now();
  searching_ = false;
  if (link_->accept(mail()) &&
      !dispatch(content, this, &shadow::on_started, &shadow::on_usage, &shadow::on_heartbeat,
                &shadow::on_accepted, &shadow::on_resumed, &shadow::on_retiring, &shadow::on_ended)) {
    pass_to_run(content);
  }
  return true;
}

void shadow::pass_to_run(const message& content) {
  if (run_ && run_->receive(content)) check_run();
}

void shadow::on_accepted(const claim_accepted& accepted) {
  if (!std::exchange(request_, nullptr)) return;
  slot_ = share_with_siblings(machine_, accepted.slot);
  ads_sent_ = cluster_ad_memory(accepted.keeps_cluster_ad);
  send(submitter_, want_job{claim_, slot_});
}

void shadow::on_resumed(const claim_resumed& resumed) {
  if (!slot_) {
    attempts_ = resumed.attempt;
    world().log(fmt::format("Job {} is still running on {}", to_string(row_->id()),
                            resumed.slot->string(attr::name).value_or("")));
  }
  slot_ = share_with_siblings(machine_, resumed.slot);
  ads_sent_ = cluster_ad_memory(resumed.keeps_cluster_ad);
  if (!row_ || (run_ && run_->delivering())) return;
  if (resumed.attempt != attempts_) {
    link_->send_unordered(release_claim{});
    return lose_claim("the order to start was lost while the machine restarted");
  }
  make_run();
  if (run_->outcome())
    give_up_claim(false);  // An edit has made it unfit to go on, so the slot must let go of it.
  if (stop_) run_->stop(*stop_);
  check_run();
}

void shadow::make_run() {
  run_.emplace(row_, attempts_,
               run::setting{services_->host, world(), *link_, ads_sent_, *slot_, services_->settings.spool});
}

void shadow::on_started(const process::job_started& started) {
  if (run_ && started.attempt == run_->number()) send(job_, attempt_started{slot_, started.sandbox});
}

void shadow::on_usage(const process::usage_report& report) {
  if (run_ && report.attempt == run_->number()) send(job_, report.used);
  link_->send_unordered(link_receipt{});  // Or the slot would send it again.
}

void shadow::on_retiring(const claim_retiring& notice) {
  if (!notice.cause.empty()) eviction_cause_ = notice.cause;
  if (!notice.cause.empty() && run_) run_->expect_eviction();
  give_up_claim(false);
}

void shadow::on_heartbeat(const heartbeat& beat) {
  link_->send_unordered(beat);
}

void shadow::on_ended(const claim_ended& ended) {
  if (!lost_ && sender().node == machine_.node) lose_claim(ended.cause);
}

void shadow::on_next_job(const next_job& next) {
  std::optional<assignment> assigned;
  if (next.row) assigned = {next.row, claim_, machine_, slot_, world().self()};
  if (outcome_) {
    send(job_, attempt_over{std::move(*std::exchange(outcome_, nullptr)), std::move(assigned)});
  } else if (assigned) {
    send(local(names::server), std::move(*assigned));
  } else {
    release();
  }
}

void shadow::on_begin(const begin_attempt& order) {
  row_ = order.row;
  job_ = sender();
  if (closed_) return finish({.interruption = lost_.value_or("The slot takes no more jobs")});
  lease_ = lease_term(*row_, services_->settings.default_lease);
  world().wake_at(deadline());
  if (attempts_ == 0) send(submitter_, claim_in_use{claim_});
  ++attempts_;
  make_run();
  if (run_->writes_through_helper() && services_->stalls.is_full(row_->cluster->owner))
    return finish({.interruption = "Too many of this user's outputs still hang", .fault = true});
  run_->begin(lease_);
  check_run();
}

void shadow::on_stop(const stop_attempt& order) {
  if (!row_ || sender() != job_) return;
  stop_ = order.why;
  // A vacated job is to be matched anew.
  if (order.why == stop_reason::vacate || order.why == stop_reason::vacate_fast) give_up_claim(false);
  if (!run_) return;
  run_->stop(order.why);
  check_run();
}

void shadow::on_abandon(const abandon_attempt&) {
  if (!row_ || sender() != job_) return;
  abandons_if_stalled_ = run_ && run_->delivering() && !stalled_;
  if (!abandons_if_stalled_) abandon();
}

void shadow::abandon() {
  if (link_) link_->send_unordered(release_claim{});
  give_up_claim(false);
  finish({.interruption = lost_.emplace("The job was removed by force")});
}

void shadow::on_free(const claim_free& news) {
  if (closed_ || news.give_up) return release();
  send(submitter_, want_job{claim_, slot_});
}

void shadow::check_run() {
  if (run_->outcome()) return finish(*run_->outcome());
  if (const auto due = stall_deadline()) world().wake_at(*due);
}

void shadow::finish(attempt_outcome outcome) {
  run_.reset();
  row_.reset();
  stop_.reset();
  stalled_.reset();
  abandons_if_stalled_ = false;
  report_close();
  if (!outcome.exit && !outcome.fault && !eviction_cause_.empty()) outcome.interruption = eviction_cause_;
  if (outcome.fault) give_up_claim(true);
  if (closed_) return send(job_, attempt_over{std::move(outcome)});
  outcome_ = std::make_unique<attempt_outcome>(std::move(outcome));
  send(submitter_, want_job{claim_, slot_});
}

void shadow::lose_claim(const std::string& cause) {
  lost_ = fmt::format("The claim was lost: {}", cause);
  // What was running before a restart is expected to be gone, and its job should start again at once.
  give_up_claim(/*failed=*/link_ || request_);
  if (request_) return world().quit();
  if (stalled_) {
    report_close();
    run_->lose_slot(eviction_cause_);
    return check_run();
  }
  if (!row_ || (run_ && run_->delivering())) return;
  world().log(fmt::format("Job {} lost its claim: {}", to_string(row_->id()), cause));
  if (run_ && run_->streaming()) {
    if (eviction_cause_.empty()) eviction_cause_ = *lost_;
    run_->lose_slot(*lost_);
    return check_run();
  }
  finish({.interruption = *lost_, .fault = true});
}

void shadow::give_up_claim(bool failed) {
  if (std::exchange(closed_, true)) return;
  // While its last job runs, the claim must count against quotas and limits.
  if (row_) {
    unreported_close_ = failed;
  } else {
    send(submitter_, claim_closed{claim_, failed});
  }
}

void shadow::report_close() {
  if (const auto failed = std::exchange(unreported_close_, {}))
    send(submitter_, claim_closed{claim_, *failed});
}

void shadow::release() {
  give_up_claim(false);
  if (link_ && !lost_) link_->send_unordered(release_claim{});
  world().quit();
}

}  // namespace troupe::actors::queue
