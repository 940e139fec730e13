#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "actors/protocol/resources.hpp"
#include "runtime/eventlog/events.hpp"
#include "runtime/process/keeper_messages.hpp"

// What happens to a job, as its transitions are told of it.
namespace troupe::actors::queue {

/// HTCondor's values of HoldReasonCode.
enum class hold_code : std::uint8_t {
  unspecified = 0,
  user_request = 1,
  job_policy = 3,
  failed_to_create_process = 6,
  unable_to_open_output = 7,
  unable_to_open_input = 8,
  unable_to_open_output_stream = 9,
  transfer_output_error = 12,
  transfer_input_error = 13,
  iwd_error = 14,
  system_policy = 26,
  job_out_of_resources = 34,
  invalid_docker_image = 35,
  singularity_test_failed = 45,
  job_duration_exceeded = 46,
  job_execute_exceeded = 47,
};

struct hold_cause {
  std::string reason;
  hold_code code = hold_code::unspecified;
  int subcode = 0;
};

/// The job's first process is running.
struct attempt_started {
  shared_ad slot;
  std::string sandbox;
};

/// How an attempt ended. With neither `exit` nor `hold`, it was interrupted and the job may run again.
struct attempt_outcome {
  /// The job ended by itself. Unless there is a `hold` too, its outputs are in place and on disk.
  std::optional<eventlog::exit_status> exit;
  /// It cannot run, or cannot deliver, until someone mends something.
  std::optional<hold_cause> hold;
  std::string interruption;
  /// The interruption was nobody's wish.
  bool fault = false;

  std::optional<process::usage> used;
  std::int64_t bytes_in = 0;
  std::int64_t bytes_out = 0;
};

}  // namespace troupe::actors::queue
