#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/client/client.hpp"
#include "cli/progress/fit_report.hpp"

namespace troupe::cli::progress {

/// The node's machines, to try jobs on.
fit_check machines_of(client& node);

/// Why the jobs that have not ended are not running.
struct review {
  bool has_machines = false;
  /// Jobs that run or fit a machine. Counting stops at a thousand, and so does the search for `misfits`.
  std::int64_t hopeful = 0;
  /// The first of those that is idle.
  std::optional<job_id> first_waiting;
  fit_report misfits;
  /// Held jobs that their policy will release. Looked for only if no job is hopeful.
  std::vector<job_id> to_be_released;
};

/// Of the jobs that `jobs` selects in the queue.
review review_queue(client& node, job_query jobs);

/// Reads some clusters and jobs from a node.
class job_source {
public:
  /// `ids` are "C" or "C.P", and there is at least one.
  job_source(client& node, std::vector<std::string> ids) : node_(node), ids_(std::move(ids)) {}

  const std::vector<std::string>& ids() const { return ids_; }

  /// The queue and then history, so that a job that ends meanwhile may come twice but is not missed. Leaves
  /// out the older jobs of an id that was used again. `query.ids` is filled in here.
  void read(job_query query, const std::function<void(const classad::ad&)>& visit);

  review review_waiting() { return review_queue(node_, {.ids = ids_}); }

private:
  client& node_;
  std::vector<std::string> ids_;
  /// The QDate of each cluster.
  std::map<int, std::int64_t> submitted_;
};

}  // namespace troupe::cli::progress
