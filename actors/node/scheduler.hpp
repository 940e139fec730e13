#pragma once

namespace caf {
class actor_system_config;
}

namespace troupe::actors::node {

/// An actor derived from this does not queue behind the others for a thread.
class served_first {};

/// Gives the system that many threads for its actors, which cost nothing while there is no work.
void use_scheduler(caf::actor_system_config& system, int threads);

}  // namespace troupe::actors::node
