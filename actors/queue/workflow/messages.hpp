#pragma once

#include <string>
#include <vector>

#include "actors/protocol/workflow_messages.hpp"
#include "actors/queue/job/job.hpp"
#include "runtime/dag/progress.hpp"

// Between a workflow and the server's `workflow_desk`. They live and restart together, so none is ever lost.
// What a workflow sends has the workflow's cluster id as its ticket.
//
// Every `dag::fact` comes from the desk, in the order of the journal. A workflow sends the desk those of its
// own making, and acts on them when they come back.
namespace troupe::actors::queue {

/// The HoldReasonSubCode of a job that is held because its workflow is.
inline constexpr int held_with_workflow = 1001;

// To a workflow.

/// The journal's first `records` are on disk. Later ones follow as facts.
struct journal_stored {
  std::uint64_t records = 0;
};

struct own_row_changed {
  job_ptr row;
};

/// For a job that has not ended.
struct node_job_changed {
  dag::node_index node = 0;
  job_id id;
  job_status status = job_status::idle;
  /// It has just been held, and not along with its workflow.
  bool is_newly_held = false;
};

/// From another server, after the workflow itself.
struct node_jobs_arrived {
  dag::node_index node = 0;
};

/// Its job has ended or is moving away.
struct close_workflow {};

/// Answered by `graph_drawn`.
struct draw_graph {
  requester asker;
};

// To the desk.

/// → `journal_stored`
struct plan_made {
  std::string bytes;
};

/// Comes back once all that the workflow has heard of is on disk.
struct await_disk {
  std::uint64_t number = 0;
};

/// Asks for a `node_job_changed` for each of these. One that is not here is on its way from another server.
struct check_node_jobs {
  std::vector<std::pair<dag::node_index, job_id>> jobs;
};

/// Its submission was refused for now, and will leave no fact.
struct submission_put_off {};

struct workflow_counted {
  classad::ad attributes;
};

/// Asks for a hold.
struct workflow_stuck {
  std::string reason;
};

/// Ignored while the workflow is held.
struct workflow_ended {
  int exit_code = 0;
  classad::ad attributes;
  std::shared_ptr<const workflow_graph> graph;
};

struct graph_drawn {
  requester asker;
  /// Null while the workflow is being read.
  std::shared_ptr<const workflow_graph> graph;
};

}  // namespace troupe::actors::queue
