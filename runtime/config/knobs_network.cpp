#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> network_knobs() {
  return {
      {"PRIVATE_NETWORK_NAME", "", "Nodes with the same name dial each other directly"},
      {"PRIVATE_NETWORK_INTERFACE", "", "The address for nodes of that network, if it is another"},
      {"CCB_ADDRESS", "", "The broker of a node that cannot be dialled from outside its network"},
      {"MANAGER_HOST", "$(COLLECTOR_HOST)",
       "The manager's host and port, if COLLECTOR_HOST is a site's collector"},
      {"SHARED_PORT_PORT", "0", "The node's port for other nodes; 0 leaves the choice to the node"},
      {"MAX_NODE_LINKS", "20000", "The most connections with other nodes"},
  };
}

}  // namespace troupe::config
