#include "actors/queue/policy/sweep_desk.hpp"

#include <algorithm>

#include "actors/queue/job/job_actor.hpp"
#include "actors/queue/policy/examiner.hpp"
#include "actors/queue/policy/site_policy.hpp"
#include "runtime/classad/work.hpp"

namespace troupe::actors::queue {

namespace {

/// In steps of evaluation: fetching a row that is not in the cache, and changing and storing one.
constexpr std::int64_t work_of_a_visit = 30;
constexpr std::int64_t work_of_a_change = 600;

constexpr std::size_t rows_fetched_together = 32;
constexpr std::chrono::milliseconds pause_between_steps{1};

}  // namespace

bool sweep_desk::receive(const message& content) {
  return dispatch(content, this, &sweep_desk::on_costly, &sweep_desk::on_examined);
}

void sweep_desk::wake() {
  const time_point now = world().now();
  if (now >= next_sweep_) {
    next_sweep_ = now + settings().policy_interval;
    if (!place_) {
      place_.emplace();
      next_step_ = now;
    }
  }
  if (next_step_ && now >= *next_step_) step();
  world().wake_at(std::min(next_sweep_, next_step_.value_or(next_sweep_)));
  examine_next();
}

void sweep_desk::step() {
  next_step_.reset();
  const classad::work_meter evaluation;
  const std::int64_t time = world().unix_time();
  std::int64_t visits = 0;
  std::int64_t changes = 0;
  const auto has_room = [&] {
    return evaluation.steps() + visits * work_of_a_visit + changes * work_of_a_change < sweep_step_work;
  };
  while (has_room()) {
    const std::vector<job_ptr> rows = rows_from(*place_);
    if (rows.empty()) return place_.reset();
    for (auto next = rows.begin(); next != rows.end() && has_room(); ++next, ++visits) {
      const job_ptr& row = *next;
      place_ = {row->cluster->id, row->proc + 1};
      if (row->attempt || row->moving) continue;
      const policy_review found =
          quick_review(row, settings().site->periodic, time,
                       costly_.contains(row->id()) ? policy_scope::site_only : policy_scope::all);
      if (found.is_undecided) defer(*row, {});
      carry_out(found);
      changes += found.change ? 1 : 0;
    }
  }
  const auto go_on = [this] { world().wake_at(next_step_.emplace(world().now() + pause_between_steps)); };
  changes > 0 ? owner().when_durable(go_on) : go_on();
}

std::vector<job_ptr> sweep_desk::rows_from(job_id first) const {
  std::vector<job_ptr> rows;
  const auto add = [&rows](const job_ptr& row) {
    rows.push_back(row);
    return rows.size() < rows_fetched_together;
  };
  const job_table& jobs = queue().jobs();
  if (settings().site->periodic.reaches_jobs_at_rest()) {
    jobs.scan(
        first, [](const cluster&) { return true; }, add);
  } else {
    auto next = jobs.watched().lower_bound(first);
    while (next != jobs.watched().end() && add(jobs.find(*next))) ++next;
  }
  return rows;
}

void sweep_desk::carry_out(const policy_review& found) {
  if (!found.change) return;
  if (const job_ptr after = owner().apply_quietly(*found.change); after && after->runnable())
    owner().offer(after);
}

void sweep_desk::on_costly(const review_costly_job& request) {
  if (const job_ptr row = queue().jobs().find(request.job)) defer(*row, asker().to);
  examine_next();
}

void sweep_desk::defer(const job& row, address job_actor) {
  if (costly_.insert_or_assign(row.id(), std::move(job_actor)).second)
    backlog_.add(row.cluster->owner, row.id());
}

void sweep_desk::examine_next() {
  if (backlog_.empty() || examined_) return;
  constexpr auto most_rows = static_cast<std::size_t>(sweep_step_work / quick_review_steps);
  std::deque<job_id>& waiting = backlog_.begin_turn();
  examine_rows order;
  while (order.rows.size() < std::min(most_rows, waiting.size())) {
    const auto id = waiting.begin() + std::ssize(order.rows);
    if (job_ptr row = queue().jobs().find(*id); row && !row->moving) {
      order.rows.push_back(std::move(row));
    } else if (order.rows.empty() && costly_.erase(*id) > 0) {
      waiting.pop_front();
    } else {
      break;
    }
  }
  if (order.rows.empty()) {
    backlog_.end_turn();
    return world().wake_at(world().now());
  }
  examined_ = &waiting;
  send({world().self().node, examiner_name}, std::move(order));
}

void sweep_desk::on_examined(const rows_examined& result) {
  for (const auto& [row, found] : result.findings) {
    examined_->pop_front();
    const address job_actor = std::move(costly_.extract(row->id()).mapped());
    // A row that has changed meanwhile has its turn again in the next interval.
    if (queue().jobs().find(row->id()) != row) continue;
    if (found.vacates && !job_actor.name.empty()) send(job_actor, stop_attempt{stop_reason::vacate});
    carry_out(found);
  }
  backlog_.end_turn();
  examined_ = nullptr;
  examine_next();
}

}  // namespace troupe::actors::queue
