#pragma once

#include "actors/node/node_setup.hpp"

namespace troupe::actors::node {

/// On a pool's manager, adds the id service to the collector's role.
void add_id_service(const node_setup& setup, std::vector<role_recipe>& recipes);

}  // namespace troupe::actors::node
