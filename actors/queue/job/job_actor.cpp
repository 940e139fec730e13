#include "actors/queue/job/job_actor.hpp"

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
                  &job_actor::on_report<attempt_over>, &job_actor::on_usage, &job_actor::on_find_claim);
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
  follow_row();
  propose_next();
}

void job_actor::propose_next() {
  while (!proposing_ && !happenings_.empty()) {
    proposal next{transition(row_, unix_time()), shadow_};
    proposing_ = true;
    std::visit(overloaded{
                   [&](const attempt_started& facts) { next.change.start(facts); },
                   [&](const process::usage& used) { next.change.update_usage(used); },
                   [&](const attempt_over& over) {
                     next.change.finish(over.outcome);
                     next.next = over.next;
                   },
                   [&](policy_due) { proposing_ = apply_policy(next.change); },
               },
               happenings_.front());
    if (proposing_) {
      send(local(names::server), std::move(next));
    } else {
      happenings_.pop_front();
    }
  }
}

bool job_actor::apply_policy(transition& change) {
  const std::optional<verdict> ruling = periodic_verdict(*row_, unix_time());
  if (ruling && ruling->wanted == verdict::action::vacate) stop(stop_reason::vacate);
  return ruling && change.obey(*ruling);
}

void job_actor::follow_row() {
  if (row_->attempt->abandoned) {
    send(shadow_, abandon_attempt{});
  } else if (row_->status != job_status::running) {
    stop(row_->status == job_status::removed ? stop_reason::remove : stop_reason::hold);
  } else if (needs_watching(*row_)) {
    world().wake_at(now() + policy_interval_);
  }
}

void job_actor::stop(stop_reason why) {
  if (!std::exchange(stopping_, true)) send(shadow_, stop_attempt{why});
}

}  // namespace troupe::actors::queue
