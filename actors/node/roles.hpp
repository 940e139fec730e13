#pragma once

#include <functional>
#include <vector>

#include "actors/node/stage.hpp"
#include "actors/protocol/node_identity.hpp"
#include "runtime/config/settings.hpp"

namespace troupe::process {
class host;
}
namespace troupe::store {
class store;
}

namespace troupe::actors::node {

/// How to start a role, as often as it takes.
struct role_recipe {
  role which = role::master;
  std::function<std::vector<named_actor>()> cast;
  /// Those of its actors that must wind down before the node stops.
  std::vector<std::string> stopped_in_order;
};

/// The recipe of a role that starts from one actor.
role_recipe single_actor_role(role which, std::string name, std::function<std::unique_ptr<actor>()> make);

role_recipe negotiator_role(const config::settings& knobs, const node_identity& identity,
                            store::store& stored);

/// The roles of DAEMON_LIST that `identity` has, each after those that it reports to. It reads their knobs,
/// so it may block, and throws input_error for one that will not do.
std::vector<role_recipe> configure_roles(const config::settings& knobs, const node_identity& identity,
                                         store::store& stored, process::host& host);

}  // namespace troupe::actors::node
