#include "actors/queue/policy/examiner.hpp"

#include "actors/queue/policy/site_policy.hpp"

namespace troupe::actors::queue {

bool examiner::receive(const message& content) {
  const bool known = dispatch(content, this, &examiner::on_rows, &examiner::on_task);
  wake();
  return known;
}

void examiner::on_task(examine_task& order) {
  waiting_.add(order.user, {asker(), std::move(order.task)});
}

void examiner::on_rows(const examine_rows& order) {
  const auto review = [this, rows = order.rows] {
    const classad::work_meter work;
    rows_examined result;
    for (const job_ptr& row : rows) {
      result.findings.emplace_back(row, full_review(row, services_->settings.site->periodic, unix_time()));
      if (work.steps() >= sweep_step_work) break;
    }
    return result;
  };
  waiting_.add(order.rows.front()->cluster->owner, {asker(), review});
}

void examiner::wake() {
  if (!waiting_.empty() && now() >= rests_until_) {
    const classad::step_limit limit(attribute_steps);
    const classad::work_meter work;
    const waiting_task next = waiting_.take();
    answer(next.asker, next.task());
    rests_until_ = now() + rest_after(work.steps());
  }
  if (!waiting_.empty()) world().wake_at(rests_until_);
}

}  // namespace troupe::actors::queue
