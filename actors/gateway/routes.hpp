#pragma once

#include "actors/gateway/conversation.hpp"

namespace troupe::actors::gateway {

/// The first step of every request: finds its route and follows it.
void follow_route(conversation& talk);

}  // namespace troupe::actors::gateway
