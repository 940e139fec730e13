#include "actors/queue/workflow/node_submission.hpp"

#include <algorithm>
#include <climits>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/job/work_limits.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::queue {

namespace {

std::string parent_names(const dag::progress& state, dag::node_index node) {
  constexpr std::size_t most = 100;
  std::string names;
  for (const dag::node_index parent : state.parents_of(node, most))
    names.append(names.empty() ? "" : ",").append(state.rules().nodes[parent].name);
  return names;
}

}  // namespace

std::vector<dag::variable> node_variables(const dag::progress& state, dag::node_index node,
                                          const job& leader) {
  const dag::node& rules = state.rules().nodes[node];
  const classad::step_limit limit(attribute_steps);
  std::vector<dag::variable> variables;
  const auto add = [&](const char* name, const std::string& text) {
    variables.push_back({name, dag::literal_text(one_line(text))});
  };
  add("JOB", rules.name);
  add("RETRY", std::to_string(state.retries_used(node)));
  add("DAG_STATUS", std::to_string(static_cast<int>(state.status())));
  add("FAILED_COUNT", std::to_string(state.count(dag::phase::failed)));
  add("DAG_PARENT_NAMES", parent_names(state, node));
  add("DAGManJobId", std::to_string(leader.cluster->id));
  const auto bounded = [](std::int64_t number) { return std::clamp<std::int64_t>(number, INT_MIN, INT_MAX); };
  if (const auto priority = bounded(rules.priority + bounded(leader.ad.integer(attr::job_prio).value_or(0))))
    add("priority", std::to_string(priority));
  if (const auto group = leader.ad.string("AcctGroup")) add("accounting_group", *group);
  if (const auto user = leader.ad.string("AcctGroupUser")) add("accounting_group_user", *user);
  for (const std::uint32_t place : rules.variables) variables.push_back(state.rules().variables[place]);
  return variables;
}

submit_jobs node_submission(dag::node_jobs made, const dag::progress& state, dag::node_index node,
                            const job& leader) {
  static const classad::name batch_name{"JobBatchName"};
  const dag::node& rules = state.rules().nodes[node];
  const classad::step_limit limit(attribute_steps);
  classad::ad& ad = made.cluster_ad;
  ad.update({{dag::attr::workflow_id, leader.cluster->id},
             {dag::attr::node_index, node},
             {dag::attr::node_name, rules.name},
             {"DAGParentNodeNames", parent_names(state, node)},
             {"DAGManNodeRetry", state.retries_used(node)},
             {"SubmitEventNotes", "DAG Node: " + rules.name}});
  const bool is_workflow = state.rules().descriptions[rules.description].is_workflow;
  if (const auto name = leader.ad.string(batch_name); name && (is_workflow || !ad.contains(batch_name)))
    ad.set(batch_name, *name);
  static const classad::name suppresses_mail{"DAGMan_SuppressNotification"};
  if (leader.ad.boolean(suppresses_mail).value_or(false)) {
    ad.update({{suppresses_mail, true}, {"JobNotification", 0}});
    for (classad::ad& job : made.jobs) job.erase("JobNotification");
  }
  return {.by = {leader.cluster->owner}, .cluster_ad = std::move(ad), .jobs = std::move(made.jobs)};
}

}  // namespace troupe::actors::queue
