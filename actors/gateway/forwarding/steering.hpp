#pragma once

#include <optional>
#include <string>

#include "actors/gateway/conversation.hpp"

namespace troupe::actors::gateway {

/// Has a queue route followed at the right server: the one that the request names, or else this node's, or
/// else a live one. If the request is about `job`, the server that has it answers in the end.
void steer(conversation& talk, void (*follow)(conversation&), const std::optional<id_pattern>& job);

}  // namespace troupe::actors::gateway
