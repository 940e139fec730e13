#pragma once

#include "runtime/process/keeper/sandbox.hpp"

namespace troupe::process {

/// The life of a keeper: runs the jobs that arrive on `socket` until the node hangs up, and then kills the
/// one that still runs. Returns whether no process is left. All signals must be blocked.
bool keep_jobs(int socket, sandbox& place);

}  // namespace troupe::process
