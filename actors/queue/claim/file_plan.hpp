#pragma once

#include <optional>
#include <vector>

#include "actors/protocol/claim_messages.hpp"

namespace troupe::actors::queue {

/// Which of a job's files move, and where the job finds them.
struct file_plan {
  job_paths paths;
  std::vector<process::input_file> inputs;
  /// Other jobs may need the same inputs, which the machine then has in its cache.
  bool shares_inputs = false;
  /// Absent for a job that runs in place.
  std::optional<process::output_placement> outputs;
  /// The user's files that receive what `paths` says to stream.
  std::string streamed_output;
  std::string streamed_error;
};

/// False if ShouldTransferFiles is NO, and for the local and scheduler universes.
bool allows_transfer(const classad::ad& job);

/// ShouldTransferFiles decides. IF_NEEDED runs in place if the job has no URL and no saved checkpoint, and
/// job and slot share both their FILESYSTEM_DOMAIN and their UID_DOMAIN.
bool needs_transfer(const classad::ad& job, const classad::ad& slot);

/// Throws input_error if the ad's remaps cannot be read, or a job with a URL is to run in place.
file_plan plan_files(const classad::ad& job, bool transfer);

/// With `when_to_transfer_output = ON_SUCCESS`, a job that failed returns only its standard output and error.
bool returns_outputs(const classad::ad& job, const process::job_ended& ended);

/// The absolute path in In, Out or Err, or empty for none.
std::string standard_file(const classad::ad& job, const classad::name& attribute);

}  // namespace troupe::actors::queue
