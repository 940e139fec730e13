#pragma once

#include <memory>

#include "actors/node/node_setup.hpp"

namespace troupe::actors::node {

/// Those of DAEMON_LIST, and `master`. Throws input_error for a word that is no role.
role_set listed_roles(const config::settings& knobs);

/// Learns who this node is: from its folder, by founding a pool, or by joining one. Fills in `identity`, but
/// for how others reach the node, and `credentials`.
void establish_membership(node_setup& setup);

/// Binds the gateway and adds its role. The result must outlive the actors.
std::shared_ptr<void> open_gateway(node_setup& setup, process::host& helpers);

}  // namespace troupe::actors::node
