#pragma once

#include <map>
#include <vector>

#include "actors/queue/job/job.hpp"
#include "runtime/dag/reports.hpp"

namespace troupe::actors::queue {

/// The jobs that a workflow has in the queue, and their states.
class job_roster {
public:
  struct entry {
    int cluster = 0;
    /// By ProcId. `completed` stands for any end.
    std::vector<job_status> statuses;
    dag::job_counts counts;
    bool is_being_removed = false;
  };

  /// Brings the node in line with the facts. A job counts as idle until `set` says otherwise.
  void follow(const dag::progress& state, dag::node_index node);
  /// Ignores a job that it does not have, or that has ended.
  void set(dag::node_index node, job_id id, job_status status);

  /// True the first time for a node's present jobs.
  bool begin_removal(dag::node_index node);

  const std::map<dag::node_index, entry>& nodes() const { return nodes_; }
  dag::job_counts counts_of(dag::node_index node) const;
  const dag::job_counts& totals() const { return totals_; }

private:
  void count(entry& jobs, job_status status, int step);

  std::map<dag::node_index, entry> nodes_;
  dag::job_counts totals_;
};

}  // namespace troupe::actors::queue
