#pragma once

#include "actors/execute/machine_settings.hpp"
#include "actors/protocol/claim_messages.hpp"

// What a slot tells its keeper.
namespace troupe::actors::execute {

/// The job's command line and environment, with the variables that HTCondor adds. Leaves `machine_ad` to the
/// caller, which has it ready. Throws input_error if the ad's arguments or environment cannot be read.
process::run_job launch_order(const start_attempt& attempt, const classad::ad& slot,
                              const machine_settings& machine, classad::moment now);

/// The job's soft signal for this occasion, and its time to heed it, which is `longest` at most.
process::stop_job stop_order(const classad::ad& job, stop_reason why, duration longest);

}  // namespace troupe::actors::execute
