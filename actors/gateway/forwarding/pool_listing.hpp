#pragma once

#include "actors/gateway/conversation.hpp"

namespace troupe::actors::gateway {

/// Answers GET /v1/jobs or /v1/history: with this server's jobs, and with those that `ids` names wherever
/// they are.
void list_jobs(conversation& talk, job_source source);

}  // namespace troupe::actors::gateway
