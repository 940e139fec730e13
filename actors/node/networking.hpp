#pragma once

#include <memory>

#include "actors/node/node_setup.hpp"

namespace caf {
class actor_system_config;
}
namespace troupe {
class worker_pool;
}
namespace troupe::actors::link {
struct link_settings;
class sockets;
}  // namespace troupe::actors::link

namespace troupe::actors::node {

/// A node's port and its links to other nodes. Without credentials it does nothing.
class networking {
public:
  /// Binds the port, fills in how others reach the node, and adds the roles that links need. Nodes in one
  /// process may share the thread that looks names up.
  explicit networking(node_setup& setup, std::shared_ptr<worker_pool> resolver = nullptr);

  /// Before the actor system exists.
  void configure(caf::actor_system_config& system) const;

  /// The result must be dropped before the actor system is.
  std::shared_ptr<void> keep_resolving();

private:
  std::shared_ptr<worker_pool> resolver_;
};

/// What one start of the link runs on.
struct link_ground {
  std::shared_ptr<link::sockets> network;
  /// Null if any thread may use `network`.
  std::shared_ptr<shell_maker> shell;
};

/// The part of networking that needs no real socket: fills in `identity`, and adds the roles to `recipes`.
void add_link_roles(node_setup& setup, const link::link_settings& settings,
                    std::function<link_ground()> make_ground);

}  // namespace troupe::actors::node
