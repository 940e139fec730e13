#pragma once

#include <optional>

#include "actors/queue/claim/file_plan.hpp"

// What a job's ad says of when it is saved, and of which files.
namespace troupe::actors::queue {

/// Whether it ended in the way that says "I have written a checkpoint".
bool is_checkpoint_exit(const classad::ad& job, const process::job_ended& ended);

/// Whether to save a job that has ended so. `stop` is why the queue had it stopped, if it did.
bool is_worth_saving(const classad::ad& job, const process::job_ended& ended,
                     std::optional<stop_reason> stop);

/// Lets the job run again after a checkpoint, and adds the one that it has under `spool` to its inputs.
void plan_resumption(const classad::ad& job, const std::string& spool, file_plan& plan);

/// The files of a checkpoint, and how they go into the new `folder`.
process::output_placement plan_checkpoint(const classad::ad& job, const std::string& folder);

}  // namespace troupe::actors::queue
