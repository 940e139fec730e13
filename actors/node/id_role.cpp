#include "actors/node/id_role.hpp"

#include "actors/manager/ids/id_service.hpp"
#include "net/credentials.hpp"

namespace troupe::actors::node {

void add_id_service(const node_setup& setup, std::vector<role_recipe>& recipes) {
  if (!setup.identity.roles.contains(role::registry)) return;
  const auto is_revoked = [known = setup.credentials](const std::string& id) {
    return known->is_revoked(id);
  };
  for (role_recipe& recipe : recipes) {
    if (recipe.which != role::collector) continue;
    recipe.cast = [others = std::move(recipe.cast), is_revoked, &stored = setup.stored] {
      std::vector<named_actor> parts = others();
      parts.push_back({names::ids, std::make_unique<manager::id_service>(stored, is_revoked)});
      return parts;
    };
  }
}

}  // namespace troupe::actors::node
