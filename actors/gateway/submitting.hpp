#pragma once

#include "actors/gateway/conversation.hpp"

namespace troupe::actors::gateway {

/// Hands the server a request's ads, or those that its description expands to.
void submit_request(conversation& talk);

}  // namespace troupe::actors::gateway
