#include "actors/queue/job/job_actor.hpp"

#include <algorithm>

#include "actors/queue/job/policy_review.hpp"
#include "actors/queue/policy/examiner.hpp"
#include "actors/queue/policy/site_policy.hpp"
#include "runtime/system/overloaded.hpp"

namespace troupe::actors::queue {

void job_actor::start() {
  if (!resumed_ && row_->status != job_status::running) {
    // A command came while the assignment was being synced, so the job need not start at all.
    happenings_.emplace_back(attempt_over{});
    return propose_next();
  }
  if (!resumed_) send(shadow_, begin_attempt{row_});
  follow_row();
}

bool job_actor::receive(const message& content) {
  return dispatch(content, this, &job_actor::on_row, &job_actor::on_report<attempt_started>,
                  &job_actor::on_report<attempt_over>, &job_actor::on_usage, &job_actor::on_find_claim,
                  &job_actor::on_stop, &job_actor::on_examined);
}

template <class Report>
void job_actor::on_report(Report& report) {
  happenings_.emplace_back(std::move(report));
  propose_next();
}

/// Figures that still wait for their turn are out of date, so a server that is behind gets fewer.
void job_actor::on_usage(const process::usage& used) {
  if (happenings_.size() > 1 && std::holds_alternative<process::usage>(happenings_.back()))
    happenings_.pop_back();
  happenings_.emplace_back(used);
  propose_next();
}

void job_actor::on_find_claim(const find_claim& order) {
  send(shadow_, order);
}

void job_actor::on_stop(const stop_attempt& order) {
  stop(order.why);
}

void job_actor::wake() {
  happenings_.emplace_back(policy_due{});
  propose_next();
  follow_row();
}

void job_actor::on_row(const current_row& news) {
  if (news.why == current_row::cause::accepted) {
    if (std::holds_alternative<attempt_over>(happenings_.front())) return world().quit();
    happenings_.pop_front();
  }
  if (news.why != current_row::cause::command) proposing_ = false;
  row_ = news.row;
  // The exit of a job that has been held or removed is not judged.
  if (examining_ && row_->status != job_status::running) examining_ = proposing_ = false;
  follow_row();
  propose_next();
}

proposal job_actor::blank_proposal() const {
  return {transition(row_, unix_time(), &services_->settings.site->periodic), shadow_};
}

void job_actor::propose_next() {
  const classad::step_limit limit(attribute_steps);
  while (!proposing_ && !happenings_.empty()) {
    proposal next = blank_proposal();
    proposing_ = true;
    std::visit(overloaded{
                   [&](const attempt_started& facts) { next.change.start(facts); },
                   [&](const process::usage& used) { next.change.update_usage(used); },
                   [&](const attempt_over& over) {
                     next.next = over.next;
                     if (!end_run_quickly(next.change, over.outcome)) examine_ending(over);
                   },
                   [&](policy_due) { proposing_ = apply_policy(next.change); },
               },
               happenings_.front());
    if (!proposing_) {
      happenings_.pop_front();
    } else if (!examining_) {
      send(local(names::server), std::move(next));
    }
  }
}

void job_actor::examine_ending(const attempt_over& over) {
  examining_ = true;
  const auto task = [blank = blank_proposal(), over] {
    proposal ending = blank;
    ending.next = over.next;
    end_run_in_full(ending.change, over.outcome);
    return ending;
  };
  send(local(examiner_name), examine_task{row_->cluster->owner, task});
}

/// The server turns it down if the row has changed since it was asked for.
void job_actor::on_examined(proposal& ending) {
  if (std::exchange(examining_, false)) send(local(names::server), std::move(ending));
}

bool job_actor::apply_policy(transition& change) {
  policy_review found = quick_review(row_, services_->settings.site->periodic, unix_time());
  if (found.is_undecided) send(local(names::server), review_costly_job{row_->id()});
  if (found.vacates) stop(stop_reason::vacate);
  if (found.change) change = std::move(*found.change);
  return found.change.has_value();
}

void job_actor::follow_row() {
  if (row_->attempt->vacated_fast) send(shadow_, stop_attempt{stop_reason::vacate_fast});
  if (row_->attempt->vacated) stop(stop_reason::vacate);
  if (row_->attempt->abandoned) {
    send(shadow_, abandon_attempt{});
  } else if (row_->status != job_status::running) {
    stop(row_->status == job_status::removed ? stop_reason::remove : stop_reason::hold);
  } else if (needs_watching(*row_) || services_->settings.site->periodic.reaches_running_jobs()) {
    world().wake_at(now() + services_->settings.policy_interval);
    const classad::step_limit limit(attribute_steps);
    if (const auto seconds = seconds_allowed(*row_, unix_time()))
      world().wake_at(now() + std::chrono::seconds(std::max<std::int64_t>(*seconds, 1)));
  }
}

void job_actor::stop(stop_reason why) {
  if (!std::exchange(stopping_, true)) send(shadow_, stop_attempt{why});
}

}  // namespace troupe::actors::queue
