#pragma once

#include "runtime/dag/load.hpp"
#include "runtime/dag/sources.hpp"

namespace troupe::dag {

/// Carries out a command about the workflow as a whole. Fails for one that is unknown or that Troupe lacks.
void apply_workflow_command(draft& whole, sources& files, loaded& result, const scope& in,
                            const statement& line);

}  // namespace troupe::dag
