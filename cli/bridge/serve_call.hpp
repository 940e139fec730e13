#pragma once

namespace troupe::cli {

/// What the process does that a bridge starts as the jobs' owner: it reads one call, has the back end for
/// that remote system make it, and prints the answer.
void serve_bridge_call();

}  // namespace troupe::cli
