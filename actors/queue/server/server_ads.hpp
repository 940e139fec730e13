#pragma once

#include "actors/protocol/collector_messages.hpp"
#include "actors/queue/queue_settings.hpp"
#include "actors/queue/state/job_table.hpp"

namespace troupe::actors::queue {

/// What `condor_status -schedd` and `-submitters` show.
server_report describe_server(const queue_settings& settings, const job_table& jobs, std::int64_t now);

/// What submit requirements see as MY; empty if there are none.
classad::ad ad_for_requirements(const queue_settings& settings, const job_table& jobs, std::int64_t now);

}  // namespace troupe::actors::queue
