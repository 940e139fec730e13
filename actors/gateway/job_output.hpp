#pragma once

#include "actors/gateway/conversation.hpp"

// A job's standard output and error: from its machine while it runs, and from its file afterwards.
namespace troupe::actors::gateway {

/// GET /v1/jobs/ID/output
void get_output(conversation& talk);

/// The WebSocket /v1/tail, which asks that route again and again.
void follow_output(conversation& talk);

}  // namespace troupe::actors::gateway
