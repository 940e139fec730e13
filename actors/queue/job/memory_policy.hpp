#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "actors/queue/job/outcome.hpp"
#include "runtime/system/job_id.hpp"

// What becomes of a job that was killed for passing its memory.
namespace troupe::actors::queue {

hold_cause memory_hold(job_id job, std::string_view slot_name, const process::job_ended& ended);

/// If `cause` is such a hold and the job's retry_request_memory commands have a larger amount left, sets that
/// and returns the reason for the eviction.
std::optional<std::string> raise_memory_request(classad::ad& job, const hold_cause& cause, std::int64_t now);

}  // namespace troupe::actors::queue
