#pragma once

#include "actors/gateway/conversation.hpp"

namespace troupe::actors::gateway {

/// The WebSocket /v1/terminal: a shell beside a running job, for its owner alone.
void open_terminal(conversation& talk);

}  // namespace troupe::actors::gateway
