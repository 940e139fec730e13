#pragma once

#include <functional>

#include "actors/queue/job/transition.hpp"
#include "actors/queue/state/job_table.hpp"

namespace troupe::actors::queue {

/// Carries out a user's command. `apply` gets each transition, and must put it into `jobs` before it returns.
/// Throws input_error, having changed nothing, for an edit that is not allowed.
jobs_changed run_command(const change_jobs& command, const job_table& jobs, std::int64_t now,
                         const std::function<void(const transition&)>& apply);

}  // namespace troupe::actors::queue
