#pragma once

#include "actors/node/node_setup.hpp"

namespace caf {
class actor_system_config;
}

namespace troupe::actors::node {

/// A node's port and its links to other nodes. Without credentials it does nothing.
class networking {
public:
  /// Binds the port, fills in how others reach the node, and adds the roles that links need.
  explicit networking(node_setup& setup);

  /// Before the actor system exists.
  void configure(caf::actor_system_config& system) const;

  /// Before any role starts. Dropping the result closes the links.
  std::shared_ptr<void> attach(caf::actor_system& system, stage& actors);
};

}  // namespace troupe::actors::node
