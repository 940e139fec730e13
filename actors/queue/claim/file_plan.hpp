#pragma once

#include <optional>
#include <vector>

#include "actors/protocol/claim_messages.hpp"

namespace troupe::actors::queue {

/// Which of a job's files move, and where the job finds them.
struct file_plan {
  job_paths paths;
  std::vector<process::input_file> inputs;
  /// Absent for a job that runs in place.
  std::optional<process::output_placement> outputs;
  /// The user's files that receive what `paths` says to stream.
  std::string streamed_output;
  std::string streamed_error;
};

/// ShouldTransferFiles decides; for IF_NEEDED, whether job and slot are in different file system domains.
bool needs_transfer(const classad::ad& job, const classad::ad& slot);

/// Throws input_error if the ad's remaps cannot be read.
file_plan plan_files(const classad::ad& job, bool transfer);

/// With `when_to_transfer_output = ON_SUCCESS`, a job that failed returns only its standard output and error.
bool returns_outputs(const classad::ad& job, const process::job_ended& ended);

/// The absolute path in In, Out or Err, or empty for none.
std::string standard_file(const classad::ad& job, const classad::name& attribute);

}  // namespace troupe::actors::queue
