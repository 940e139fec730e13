#include "actors/queue/workflow/job_roster.hpp"

#include <utility>

namespace troupe::actors::queue {

void job_roster::follow(const dag::progress& state, dag::node_index node) {
  if (auto known = nodes_.extract(node)) {
    for (const job_status status : known.mapped().statuses) count(known.mapped(), status, -1);
  }
  if (state.phase_of(node) != dag::phase::queued) return;
  entry& jobs = nodes_[node];
  jobs.cluster = state.cluster_of(node);
  for (const std::optional<int>& code : state.try_of(node).codes)
    count(jobs, jobs.statuses.emplace_back(code ? job_status::completed : job_status::idle), 1);
}

void job_roster::set(dag::node_index node, job_id id, job_status status) {
  const auto found = nodes_.find(node);
  if (found == nodes_.end()) return;
  entry& jobs = found->second;
  if (id.cluster != jobs.cluster || id.proc >= std::ssize(jobs.statuses)) return;
  job_status& known = jobs.statuses[static_cast<std::size_t>(id.proc)];
  if (known == job_status::completed) return;
  count(jobs, std::exchange(known, status), -1);
  count(jobs, status, 1);
}

bool job_roster::begin_removal(dag::node_index node) {
  const auto found = nodes_.find(node);
  return found != nodes_.end() && !std::exchange(found->second.is_being_removed, true);
}

dag::job_counts job_roster::counts_of(dag::node_index node) const {
  const auto found = nodes_.find(node);
  return found == nodes_.end() ? dag::job_counts{} : found->second.counts;
}

void job_roster::count(entry& jobs, job_status status, int step) {
  if (status == job_status::completed) return;
  // A removed job that has not ended is still being stopped.
  const auto member = status == job_status::idle   ? &dag::job_counts::idle
                      : status == job_status::held ? &dag::job_counts::held
                                                   : &dag::job_counts::running;
  jobs.counts.*member += static_cast<std::size_t>(step);
  totals_.*member += static_cast<std::size_t>(step);
}

}  // namespace troupe::actors::queue
