#include "actors/node/networking.hpp"

namespace troupe::actors::node {

networking::networking(node_setup&) {}

void networking::configure(caf::actor_system_config&) const {}

std::shared_ptr<void> networking::attach(caf::actor_system&, stage&) {
  return nullptr;
}

}  // namespace troupe::actors::node
