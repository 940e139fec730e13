#include "cli/dag/workflow_view.hpp"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "cli/client/job_selection.hpp"
#include "runtime/dag/attributes.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

const classad::name listed_cluster{"ClusterId"};

class workflow_tree : public listing {
public:
  explicit workflow_tree(std::unique_ptr<listing> rows) : rows_(std::move(rows)) {}

  std::vector<std::string> attributes() const override {
    std::vector<std::string> names = rows_->attributes();
    if (names.empty()) return names;
    for (const classad::name& each : {listed_cluster, dag::attr::workflow_id, dag::attr::node_name})
      add_references(names, classad::reference_to(each));
    return names;
  }

  void add(const classad::ad& job, std::string& /*out*/) override {
    const std::int64_t cluster = job.integer(listed_cluster).value_or(0);
    std::vector<classad::ad>& jobs = clusters_[cluster];
    if (jobs.empty()) nodes_[job.integer(dag::attr::workflow_id).value_or(0)].push_back(cluster);
    jobs.push_back(job);
  }

  void finish(std::string& out) override {
    std::vector<std::int64_t> tops;
    for (const auto& [cluster, jobs] : clusters_) {
      if (!clusters_.contains(jobs.front().integer(dag::attr::workflow_id).value_or(0)))
        tops.push_back(cluster);
    }
    for (const std::int64_t cluster : tops) show(cluster, 0, out);
    // Jobs that name each other as their workflows have no top.
    while (!clusters_.empty()) show(clusters_.begin()->first, 0, out);
    rows_->finish(out);
  }

private:
  void show(std::int64_t cluster, std::size_t depth, std::string& out) {
    constexpr std::size_t deepest = 64;
    if (depth > deepest) return;
    auto jobs = clusters_.extract(cluster);
    if (!jobs) return;
    for (classad::ad& job : jobs.mapped()) {
      if (const auto name = job.string(dag::attr::node_name))
        job.set("Owner", fmt::format("{:{}}|-{}", "", std::max<std::size_t>(depth, 1), *name));
      rows_->add(job, out);
    }
    for (const std::int64_t node : nodes_[cluster]) show(node, depth + 1, out);
  }

  std::unique_ptr<listing> rows_;
  std::map<std::int64_t, std::vector<classad::ad>> clusters_;
  /// By their workflow.
  std::map<std::int64_t, std::vector<std::int64_t>> nodes_;
};

}  // namespace

std::unique_ptr<listing> workflow_listing(std::unique_ptr<listing> rows) {
  return std::make_unique<workflow_tree>(std::move(rows));
}

void widen_to_nodes(job_query& query, queue_source& source) {
  if (query.ids.empty()) return;
  std::multimap<std::int64_t, std::int64_t> subdags;
  source.queue({.constraint = "IsWorkflow && DAGManJobId > 0", .projection = {"ClusterId", "DAGManJobId"}},
               [&](const classad::ad& job) {
                 subdags.emplace(job.integer(dag::attr::workflow_id).value_or(0),
                                 job.integer(listed_cluster).value_or(0));
                 return true;
               });
  job_selection named;
  named.ids = std::exchange(query.ids, {});
  named.owners = std::exchange(query.owners, {});
  std::vector<std::int64_t> workflows;
  workflows.reserve(named.ids.size());
  for (const std::string& id : named.ids)
    workflows.push_back(to_integer(split_list(id, ".").at(0)).value_or(0));
  for (std::size_t next = 0; next < workflows.size(); ++next) {
    while (const auto inner = subdags.extract(workflows[next])) workflows.push_back(inner.mapped());
  }
  query.constraint =
      fmt::format("({} || member(DAGManJobId ?: 0, {{{}}})) && ({})", to_string(named.as_expression()),
                  fmt::join(workflows, ", "), query.constraint.empty() ? "true" : query.constraint);
}

}  // namespace troupe::cli
