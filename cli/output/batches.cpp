#include "cli/output/batches.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "cli/output/job_views.hpp"
#include "cli/output/times.hpp"

namespace troupe::cli {

namespace {

struct batch {
  std::string owner;
  std::string name;
  std::int64_t submitted = 0;
  job_counts counts;
  std::int64_t total = 0;
  /// For a workflow, whose nodes count as done and in the total, and not its jobs.
  std::int64_t nodes_done = 0;
  std::int64_t nodes_total = 0;
  std::pair<std::int64_t, std::int64_t> first;
  std::pair<std::int64_t, std::int64_t> last;
};

std::string id_range(const batch& jobs) {
  const auto [cluster, proc] = jobs.first;
  if (jobs.first == jobs.last) return fmt::format("{}.{}", cluster, proc);
  if (cluster == jobs.last.first) return fmt::format("{}.{}-{}", cluster, proc, jobs.last.second);
  return fmt::format("{}.{} ... {}.{}", cluster, proc, jobs.last.first, jobs.last.second);
}

std::string count_or_blank(std::int64_t count) {
  return count > 0 ? std::to_string(count) : "_";
}

/// Relies on jobs coming in id order.
class batch_rows : public listing {
public:
  explicit batch_rows(bool whole_clusters) : whole_clusters_(whole_clusters) {}

  std::vector<std::string> attributes() const override {
    return {"ClusterId", "ProcId",           "Owner",       "JobBatchName",   "QDate",
            "JobStatus", "TotalSubmitProcs", "DAGManJobId", "DAG_NodesTotal", "DAG_NodesDone"};
  }

  void add(const classad::ad& job, std::string& /*out*/) override {
    static const classad::name cluster_id{"ClusterId"}, proc_id{"ProcId"},
        submitted_count{"TotalSubmitProcs"};
    const std::pair id{job.integer(cluster_id).value_or(0), job.integer(proc_id).value_or(0)};
    // A cluster stays together, under the name of its first job.
    if (batches_.empty() || batches_[current_].last.first != id.first) {
      current_ = batch_for(job, id);
      batches_[current_].total += job.integer(submitted_count).value_or(0);
    }
    batches_[current_].last = id;
    static const classad::name nodes_total{"DAG_NodesTotal"};
    if (const auto nodes = job.integer(nodes_total); nodes && !job.integer("DAGManJobId")) {
      batches_[current_].nodes_done += job.integer("DAG_NodesDone").value_or(0);
      batches_[current_].nodes_total += *nodes;
      if (status_of(job) == job_status::running) return;
    }
    count_job(batches_[current_].counts, job);
  }

  void finish(std::string& out) override {
    constexpr std::ptrdiff_t hold_column = 6;
    const bool shows_hold = batches_.empty() || std::ranges::any_of(batches_, [](const batch& each) {
                              return each.counts.held > 0;
                            });
    const auto counter = [](const char* heading) { return column{heading, 6, align::right}; };
    std::vector<column> columns{{"OWNER"},       {"BATCH_NAME"},   {"SUBMITTED", 12, align::right},
                                counter("DONE"), counter("RUN "),  counter("IDLE"),
                                counter("HOLD"), counter("TOTAL"), {"JOB_IDS"}};
    if (!shows_hold) columns.erase(columns.begin() + hold_column);
    table rows(std::move(columns));
    for (const batch& each : batches_) {
      const job_counts& counts = each.counts;
      auto total = std::max(each.total, counts.total());
      auto done = counts.completed + counts.removed + (whole_clusters_ ? total - counts.total() : 0);
      if (each.nodes_total > 0) std::tie(done, total) = std::tie(each.nodes_done, each.nodes_total);
      std::vector cells{each.owner,
                        each.name,
                        format_date(each.submitted),
                        count_or_blank(done),
                        count_or_blank(counts.running),
                        count_or_blank(counts.idle),
                        count_or_blank(counts.held),
                        count_or_blank(total),
                        id_range(each)};
      if (!shows_hold) cells.erase(cells.begin() + hold_column);
      rows.add(std::move(cells));
    }
    rows.flush(out);
  }

private:
  std::size_t batch_for(const classad::ad& job, std::pair<std::int64_t, std::int64_t> id) {
    batch added;
    added.owner = job.string("Owner").value_or("??");
    added.name = job.string("JobBatchName").value_or("");
    if (added.name.empty()) {
      added.name = fmt::format("ID: {}", id.first);
    } else if (const auto [known, is_new] = named_.try_emplace({added.owner, added.name}, batches_.size());
               !is_new) {
      return known->second;
    }
    added.submitted = job.integer("QDate").value_or(0);
    added.first = id;
    batches_.push_back(std::move(added));
    return batches_.size() - 1;
  }

  bool whole_clusters_;
  std::vector<batch> batches_;
  /// Places in `batches_`, by owner and name.
  std::map<std::pair<std::string, std::string>, std::size_t> named_;
  std::size_t current_ = 0;
};

}  // namespace

std::unique_ptr<listing> batch_listing(bool whole_clusters) {
  return std::make_unique<batch_rows>(whole_clusters);
}

}  // namespace troupe::cli
