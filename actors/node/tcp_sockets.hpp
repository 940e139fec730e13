#pragma once

#include <functional>
#include <vector>

#include "actors/node/networking.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/worker_pool.hpp"

namespace troupe::actors::node {

/// Real sockets for one start of the link, and the shell that runs the link beside them on CAF's I/O loop.
/// `open_port` gives listening sockets. Names are looked up on `resolver`, which must finish before the actor
/// system ends.
link_ground make_tcp_sockets(std::function<std::vector<descriptor>()> open_port,
                             std::shared_ptr<worker_pool> resolver);

void enable_io_loop(caf::actor_system_config& system);

}  // namespace troupe::actors::node
