#include "actors/manager/accountant.hpp"
#include "actors/manager/negotiator.hpp"
#include "actors/node/roles.hpp"

namespace troupe::actors::node {

role_recipe negotiator_role(const config::settings& knobs, const node_identity& identity,
                            store::store& stored) {
  const auto cast = [settings = manager::negotiator_settings(knobs, identity), &stored] {
    std::vector<named_actor> parts;
    parts.push_back({names::accountant, std::make_unique<manager::accountant>(settings.rules, stored)});
    parts.push_back({names::negotiator, std::make_unique<manager::negotiator>(settings)});
    return parts;
  };
  return {role::negotiator, cast, {names::accountant}};
}

}  // namespace troupe::actors::node
