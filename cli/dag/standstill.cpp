#include "cli/dag/standstill.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "cli/output/job_views.hpp"
#include "cli/output/terminal.hpp"
#include "cli/progress/job_source.hpp"
#include "cli/progress/tally.hpp"

namespace troupe::cli {

namespace {

/// By the workflows' own counts, which may be half a second old.
std::int64_t sum_over(const std::vector<classad::ad>& workflows, const classad::name& count) {
  std::int64_t sum = 0;
  for (const classad::ad& each : workflows) sum += each.integer(count).value_or(0);
  return sum;
}

bool waits_only_for_jobs(const classad::ad& workflow) {
  // An older server does not say, and then any ready node may be about to start.
  static const classad::expr waits =
      classad::parse_expr("DAG_WaitsForJobs ?: (DAG_NodesReady + DAG_NodesPrerun + DAG_NodesPostrun == 0)");
  return status_of(workflow) == job_status::running && evaluate(waits, workflow).is_true();
}

/// Returns how many there are.
std::int64_t list_held_jobs(client& node, job_query jobs, std::string& lines) {
  constexpr std::int64_t most_listed = 10;
  jobs.constraint += " && JobStatus == 5";
  jobs.projection = {"ClusterId", "ProcId", "DAGNodeName", "HoldReason"};
  std::int64_t count = 0;
  node.queue(jobs, [&](const classad::ad& job) {
    if (++count > most_listed) return true;
    lines += fmt::format("Job {} of node {} is held: {}\n", to_string(progress::id_of(job)),
                         printable(job.string("DAGNodeName").value_or("")),
                         printable(job.string("HoldReason").value_or("")));
    return true;
  });
  if (count > most_listed) lines += fmt::format("{} more are held.\n", count - most_listed);
  return count;
}

}  // namespace

standstill standstill_watch::look(const classad::ad& workflow) {
  using namespace std::chrono_literals;
  if (!waits_only_for_jobs(workflow)) return {};
  const auto start = progress::clock::now();
  const progress::clock::duration pause = workflow == last_seen_ ? 3s : 0s;
  if (start - last_look_ < std::max(pause, 10 * last_cost_)) return {};
  standstill found = examine(workflow);
  last_seen_ = workflow;
  last_look_ = progress::clock::now();
  last_cost_ = last_look_ - start;
  return found;
}

standstill standstill_watch::examine(const classad::ad& workflow) {
  const std::vector<classad::ad> workflows = with_subdags(workflow);
  const std::int64_t idle = sum_over(workflows, "DAG_JobsIdle");
  const std::int64_t held = sum_over(workflows, "DAG_JobsHeld");
  // To its parent, a SUBDAG is a running job whatever goes on inside it.
  const bool runs_jobs = sum_over(workflows, "DAG_JobsRunning") != std::ssize(workflows) - 1;
  if (runs_jobs || idle + held == 0 || !std::ranges::all_of(workflows, waits_only_for_jobs)) return {};

  std::vector<int> ids(workflows.size());
  std::ranges::transform(workflows, ids.begin(),
                         [](const classad::ad& each) { return progress::id_of(each).cluster; });
  const job_query jobs{
      .owners = {node_.node().user},
      .constraint =
          fmt::format("member(DAGManJobId, {{{0}}}) && !member(ClusterId, {{{0}}})", fmt::join(ids, ","))};
  progress::review waiting = progress::review_queue(node_, jobs);
  standstill found{.misfits = std::move(waiting.misfits)};
  if (waiting.hopeful > 0 || !waiting.to_be_released.empty()) return found;

  // If the jobs are not as they were counted, the workflow has news to act on.
  const std::size_t in_vain = node_.node().personal ? found.misfits.lasting() : 0;
  found.is_lasting = in_vain == found.misfits.jobs().size() && std::cmp_equal(in_vain, idle) &&
                     list_held_jobs(node_, jobs, found.held_jobs) == held;
  return found;
}

std::vector<classad::ad> standstill_watch::with_subdags(const classad::ad& workflow) {
  std::vector workflows{workflow};
  if (!has_subdags_) return workflows;
  std::multimap<std::int64_t, classad::ad> by_parent;
  node_.queue({.owners = {node_.node().user},
               .constraint = "IsWorkflow && JobStatus == 2",
               .projection = {"ClusterId", "JobStatus", "DAGManJobId", "DAG_JobsIdle", "DAG_JobsRunning",
                              "DAG_JobsHeld", "DAG_NodesPrerun", "DAG_NodesPostrun", "DAG_NodesReady",
                              "DAG_WaitsForJobs"}},
              [&](const classad::ad& each) {
                by_parent.emplace(each.integer("DAGManJobId").value_or(0), each);
                return true;
              });
  for (std::size_t next = 0; next < workflows.size(); ++next) {
    while (auto inner = by_parent.extract(progress::id_of(workflows[next]).cluster))
      workflows.push_back(std::move(inner.mapped()));
  }
  return workflows;
}

}  // namespace troupe::cli
