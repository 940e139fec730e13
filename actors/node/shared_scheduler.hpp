#pragma once

#include <memory>

namespace caf {
class actor_system;
}

namespace troupe::actors::node {

/// Threads and one I/O loop, for the stages of many nodes in one process.
std::shared_ptr<caf::actor_system> make_shared_scheduler();

}  // namespace troupe::actors::node
