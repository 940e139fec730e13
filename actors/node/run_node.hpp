#pragma once

#include "runtime/config/settings.hpp"

namespace troupe::actors::node {

/// Makes this process a node, and returns once it has stopped. To restart, it execs the
/// program again. Call it before any thread exists, since it
/// forks the launcher. Throws if the node cannot start or has failed.
void run_node(const config::settings& knobs);

}  // namespace troupe::actors::node
