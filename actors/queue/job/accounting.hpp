#pragma once

#include <vector>

#include "actors/queue/job/outcome.hpp"

// What a job used: from a keeper's figures into its ad, and from the ad into its events.
namespace troupe::actors::queue {

/// For the run so far.
void record_usage(classad::ad& job, const process::usage& used, std::int64_t now);

/// Adds a finished run to the job's totals.
void record_run(classad::ad& job, const attempt_outcome& outcome, std::int64_t now);

void record_exit(classad::ad& job, eventlog::exit_status status);

eventlog::usage run_usage(const classad::ad& job, const attempt_outcome& outcome);
eventlog::usage total_usage(const classad::ad& job);

/// `asked` is the ad from before the run, since a request may be an expression over past usage.
std::vector<eventlog::resource> resource_table(const classad::ad& job, const classad::ad& asked);

/// Adds one to a counter, which starts at 0.
std::int64_t increment(classad::ad& job, const classad::name& counter);

}  // namespace troupe::actors::queue
