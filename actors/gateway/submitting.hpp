#pragma once

#include "actors/gateway/conversation.hpp"
#include "runtime/submit/submission.hpp"

namespace troupe::actors::gateway {

/// Gives the server the jobs under the request's Idempotency-Key, and replies with its answer.
void hand_over(conversation& talk, submit::submission ready);

/// Hands the server a request's ads, or those that its description expands to.
void submit_request(conversation& talk);

}  // namespace troupe::actors::gateway
