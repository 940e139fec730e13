#pragma once

#include <memory>
#include <vector>

#include "actors/node/roles.hpp"

namespace troupe::net {
class credentials;
}

namespace troupe::actors::node {

/// What a starting node has gathered so far. Each step of the start adds to it, and may block.
struct node_setup {
  config::settings knobs;
  store::store& stored;
  surroundings& outside;

  node_identity identity;
  /// Null for a personal pool, which links to no other node.
  std::shared_ptr<net::credentials> credentials;
  /// They start in this order, after those of DAEMON_LIST.
  std::vector<role_recipe> recipes;
};

}  // namespace troupe::actors::node
