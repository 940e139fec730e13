#include "actors/queue/policy/examiner.hpp"

#include "actors/queue/policy/site_policy.hpp"
#include "runtime/classad/work.hpp"

namespace troupe::actors::queue {

bool examiner::receive(const message& content) {
  return dispatch(content, this, &examiner::on_rows);
}

void examiner::on_rows(const examine_rows& order) {
  const classad::work_meter work;
  rows_examined result;
  for (const job_ptr& row : order.rows) {
    result.findings.emplace_back(row, full_review(row, services_->settings.site->periodic, unix_time()));
    if (work.steps() >= sweep_step_work) break;
  }
  result.steps = work.steps();
  send(sender(), std::move(result));
}

}  // namespace troupe::actors::queue
