#pragma once

#include "runtime/classad/ad.hpp"

namespace troupe::dag::attr {
/// On a workflow's job.
inline const classad::name is_workflow{"IsWorkflow"};
/// On a node's jobs.
inline const classad::name workflow_id{"DAGManJobId"};
inline const classad::name node_name{"DAGNodeName"};
inline const classad::name node_index{"DAGNodeIndex"};
}  // namespace troupe::dag::attr
