#pragma once

#include "actors/queue/job/job.hpp"
#include "runtime/dag/errands.hpp"
#include "runtime/dag/progress.hpp"

// What a node's jobs get from their workflow, whose row is `leader`.
namespace troupe::actors::queue {

/// DAGMan's macros, and then the node's VARS.
std::vector<dag::variable> node_variables(const dag::progress& state, dag::node_index node,
                                          const job& leader);

submit_jobs node_submission(dag::node_jobs made, const dag::progress& state, dag::node_index node,
                            const job& leader);

}  // namespace troupe::actors::queue
