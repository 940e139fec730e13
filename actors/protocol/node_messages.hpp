#pragma once

#include <cstdint>
#include <string>

#include "actors/protocol/actor.hpp"

// Between the node actor and the roles that it supervises.
namespace troupe::actors {

/// To the node, from the gateway or a signal: stop each role in good order, and then the process.
struct stop_node {
  std::string cause;
};

/// To the node: a role cannot go on, and starting it again would not help. The process exits with an error.
struct fail_node {
  std::string cause;
};

/// To a machine or the server: wind down, and answer `role_stopped`.
struct stop_role {};
struct role_stopped {};

/// To the gateway: the server has started again, and will never answer what the old one was asked. The
/// gateway fails those requests as unavailable, and reads the feed again from where each client is.
struct server_restarted {};

/// To the gateway → `gateway_activity`. A personal pool asks before it exits for idleness.
struct ask_activity {};
struct gateway_activity {
  /// How long no request has been open and no WebSocket connected; zero while there is one.
  duration quiet_for{};
};

}  // namespace troupe::actors
