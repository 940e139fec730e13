#pragma once

#include "actors/gateway/conversation.hpp"

// Routes that look back over the events that the feed still keeps.
namespace troupe::actors::gateway {

/// GET /v1/activity
void get_activity(conversation& talk);

/// GET /v1/jobs/ID/timeline
void get_timeline(conversation& talk);

}  // namespace troupe::actors::gateway
