#pragma once

#include <string>

#include "actors/protocol/role.hpp"

// From a node's link to its machine, server, collector, negotiator, registry and gateway.
namespace troupe::actors {

/// Whatever was sent to that node before may have been lost, and it may have restarted.
struct peer_up {
  std::string node;
  /// From its certificate.
  role_set roles;
};

struct peer_down {
  std::string node;
};

}  // namespace troupe::actors
