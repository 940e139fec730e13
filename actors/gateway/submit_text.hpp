#pragma once

#include "actors/gateway/conversation.hpp"

namespace troupe::actors::gateway {

/// POST /v1/submissions: expands a submit file with the files of a spool, and queues its jobs.
void submit_text(conversation& talk);

}  // namespace troupe::actors::gateway
