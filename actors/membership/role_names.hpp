#pragma once

#include <string>
#include <string_view>

#include "actors/protocol/role.hpp"
#include "net/certificate.hpp"

namespace troupe::actors::membership {

/// A list as in DAEMON_LIST. MASTER is implied. Throws input_error for any other word.
role_set parse_roles(std::string_view list);

/// As a certificate names them.
net::role_set certified_names(role_set roles);

/// Those of a certificate's roles that an admin lists, between blanks.
std::string listed_names(const net::role_set& roles);

/// Whether people use the node's gateway from other machines. Only then may its certificate name hosts, so
/// that an execute node cannot pass for another gateway.
bool serves_people(const net::role_set& roles);

}  // namespace troupe::actors::membership
