#include "tests/simulator/workflows.hpp"

#include <algorithm>

#include "runtime/dag/request.hpp"
#include "runtime/system/text.hpp"
#include "tests/scratch_folder.hpp"

namespace troupe::testing::simulator {
namespace {

struct dag_node {
  std::string_view dag;
  std::string_view name;
  /// A submit file, or a workflow.
  std::string_view runs;
  std::string_view parents;
  std::size_t retries = 0;
  bool has_pre_script = false;
};

constexpr dag_node dag_nodes[] = {
    {"diamond.dag", "A", "one.sub", "", 1},        {"diamond.dag", "B", "two.sub", "A", 2},
    {"diamond.dag", "C", "one.sub", "A", 1, true}, {"diamond.dag", "D", "one.sub", "B C"},
    {"outer.dag", "E", "inner.dag", ""},           {"outer.dag", "F", "one.sub", "E", 1, true},
    {"inner.dag", "G", "one.sub", "", 1},          {"inner.dag", "H", "two.sub", "G", 1},
};

struct workflow_files : scratch_folder {
  workflow_files() {
    const std::string job =
        "executable = /bin/true\nshould_transfer_files = YES\nrequest_memory = 128\njob_lease_duration = "
        "90\n";
    write("one.sub", job + "queue\n");
    write("two.sub", job + "output = out.$(Cluster).$(Process)\nqueue 2\n");
    write("script", "#!/bin/sh\n");
    std::map<std::string_view, std::string> texts;
    for (const dag_node& node : dag_nodes) {
      std::string& text = texts[node.dag];
      text += fmt::format("{} {} {}\n", node.runs.ends_with(".dag") ? "SUBDAG EXTERNAL" : "JOB", node.name,
                          node.runs);
      if (!node.parents.empty()) text += fmt::format("PARENT {} CHILD {}\n", node.parents, node.name);
      if (node.retries > 0) text += fmt::format("RETRY {} {}\n", node.name, node.retries);
      if (node.has_pre_script) text += fmt::format("SCRIPT PRE {} script\n", node.name);
    }
    for (const auto& [name, text] : texts) write(name, text);
  }
};

const dag_node& dag_node_named(std::string_view name) {
  return *std::ranges::find(dag_nodes, name, &dag_node::name);
}

}  // namespace

std::string describe_some_workflow(dice& chance) {
  static const workflow_files folder;
  return dag::submit_text({.folder = folder.path(), .files = {chance.one_of({"diamond.dag", "outer.dag"})}},
                          {});
}

bool workflow_check::has_succeeded(int workflow, std::string_view node) {
  const std::vector<int>& tries = tries_[workflow][dag_node_named(node).name];
  return !tries.empty() && std::all_of(ledger_.jobs.lower_bound({tries.back(), 0}),
                                       ledger_.jobs.lower_bound({tries.back() + 1, 0}),
                                       [](const auto& each) { return each.second.has_succeeded(); });
}

void workflow_check::on_new(const known_job& job) {
  const actors::queue::cluster& jobs = *job.row.cluster;
  if (jobs.workflow == 0 || job.row.proc != 0) return;
  const dag_node& node = dag_node_named(job.row.ad.string("DAGNodeName").value());
  const auto complain = [&](std::string_view cause) {
    scene_.violate("workflows", "node {} of workflow {} is submitted {}", node.name, jobs.workflow, cause);
  };
  for (const std::string& parent : split_list(node.parents)) {
    if (!has_succeeded(jobs.workflow, parent)) complain("before " + parent + " has succeeded");
  }
  if (has_succeeded(jobs.workflow, node.name)) complain("after it has succeeded");
  std::vector<int>& tries = tries_[jobs.workflow][node.name];
  if (tries.size() > node.retries) complain("once too often");
  tries.push_back(jobs.id);
}

void workflow_check::on_ended(const known_job& job) {
  const actors::queue::cluster& jobs = *job.row.cluster;
  if (jobs.run_by != actors::queue::runner::workflow || !job.has_succeeded()) return;
  if (tries_[jobs.id].empty())
    return scene_.violate("workflows", "workflow {} succeeds with no node", jobs.id);
  const std::string_view dag = dag_node_named(tries_[jobs.id].begin()->first).dag;
  for (const dag_node& node : dag_nodes) {
    if (node.dag == dag && !has_succeeded(jobs.id, node.name))
      scene_.violate("workflows", "workflow {} succeeds without its node {}", jobs.id, node.name);
  }
}

}  // namespace troupe::testing::simulator
