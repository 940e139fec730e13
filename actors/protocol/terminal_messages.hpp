#pragma once

#include "actors/protocol/claim_messages.hpp"
#include "runtime/process/terminal_messages.hpp"

namespace troupe::actors {

/// Gateway of the node that holds the claim → machine → `process::terminal_answer` or `refusal`. That is
/// `not_found` when the job is not running there, and `unavailable` when the call should be repeated. The
/// gateway has made sure that the job's owner asks.
struct terminal_request {
  claim_id claim = 0;
  job_id job;
  process::terminal_call call;
  TROUPE_FIELDS(claim, job, call)
};

}  // namespace troupe::actors
