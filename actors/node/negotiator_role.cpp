#include "actors/manager/negotiator.hpp"
#include "actors/node/roles.hpp"

namespace troupe::actors::node {

role_recipe negotiator_role(const config::settings& knobs, const node_identity& identity, store::store&) {
  return single_actor_role(role::negotiator, names::negotiator,
                           [settings = manager::negotiator_settings(knobs, identity)] {
                             return std::make_unique<manager::negotiator>(settings);
                           });
}

}  // namespace troupe::actors::node
