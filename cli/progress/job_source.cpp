#include "cli/progress/job_source.hpp"

#include <ctime>

#include "cli/progress/outlook.hpp"
#include "cli/progress/tally.hpp"

namespace troupe::cli::progress {

fit_check machines_of(client& node) {
  return {node.machines("DynamicSlot =!= true"), node.node().personal, std::time(nullptr)};
}

void job_source::read(job_query query, const std::function<void(const classad::ad&)>& visit) {
  query.ids = ids_;
  query.projection.push_back(attr::q_date.text());
  const auto visit_newest = [&](const classad::ad& job) {
    const std::int64_t date = job.integer(attr::q_date).value_or(0);
    if (submitted_.try_emplace(id_of(job).cluster, date).first->second == date) visit(job);
    return true;
  };
  node_.queue(query, visit_newest);
  node_.history(query, visit_newest);
}

review review_queue(client& node, job_query jobs) {
  constexpr std::int64_t enough_hopeful = 1000;
  const std::string selected = jobs.constraint.empty() ? "" : '(' + jobs.constraint + ") && ";
  fit_check pool = machines_of(node);
  review found{.has_machines = pool.has_machines()};
  jobs.constraint = selected + "(JobStatus == 1 || JobStatus == 2)";
  jobs.projection = state_attributes(pool.job_attributes());
  node.queue(jobs, [&](const classad::ad& job) {
    const misfit* why = state_of(job) == job_state::idle ? pool.examine(job) : nullptr;
    if (why != nullptr) found.misfits.add(id_of(job), *why);
    if (why == nullptr && state_of(job) == job_state::idle && !found.first_waiting) {
      found.first_waiting = id_of(job);
    }
    return why != nullptr || ++found.hopeful < enough_hopeful;
  });
  if (found.hopeful > 0) return found;

  const std::int64_t now = std::time(nullptr);
  jobs.constraint = selected + R"(JobStatus == 5 && unparse(PeriodicRelease) != "")";
  jobs.projection = state_attributes({attr::periodic_release, attr::hold_reason_code});
  node.queue(jobs, [&](const classad::ad& job) {
    if (will_be_released(job, now)) found.to_be_released.push_back(id_of(job));
    return true;
  });
  return found;
}

}  // namespace troupe::cli::progress
