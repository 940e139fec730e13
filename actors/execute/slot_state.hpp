#pragma once

#include <optional>

#include "actors/execute/lease.hpp"
#include "actors/protocol/order_messages.hpp"

// All that a slot knows, in a form that it can leave to the node's next process. Its times stay valid there,
// since the clock is the machine's.
namespace troupe::actors::execute {

struct attempt_state {
  std::uint64_t number = 0;
  job_id job;
  std::uint32_t epoch = 0;
  shared_ad job_ad;
  bool awaits_inputs = false;

  /// What a shadow that resumes the claim must be told again.
  std::optional<process::job_started> started;
  std::optional<process::streamed_output> unwritten_stream;
  std::optional<process::start_failed> failed;
  std::optional<process::job_ended> ended;

  time_point started_at;
  std::int64_t start_date = 0;
  process::usage used;
  time_point measured_at;
  /// CPUs kept busy between the last two measurements.
  double load = 0;

  /// The pace at which the keeper has been told to end the job, and when.
  pace killing = pace::peaceful;
  std::int64_t killing_date = 0;

  /// Chunks of output that the keeper still owes: to this shadow, while its stream is open, and to one
  /// before.
  std::optional<int> chunks_owed;
  int stale_chunks = 0;

  TROUPE_FIELDS(number, job, epoch, job_ad, awaits_inputs, started, unwritten_stream, failed, ended,
                started_at, start_date, used, measured_at, load, killing, killing_date, chunks_owed,
                stale_chunks)
};

struct slot_state {
  claim_id claim = 0;
  /// The N of slot1_N.
  int number = 0;
  std::string account;
  /// As it was carved, chained to what the machine's slots share.
  classad::ad ad;
  /// What it has advertised since, on top of that.
  classad::ad activity;
  address shadow;
  time_point opened;
  execute::lease lease;
  std::optional<attempt_state> attempt;

  /// It takes no further job.
  bool retiring = false;
  /// A drain's eviction is kept apart from others, since it can be called off.
  pace evicting = pace::peaceful;
  pace draining = pace::peaceful;
  std::string cause;

  /// Its keeper, while that is detached.
  int keeper = -1;

  TROUPE_FIELDS(claim, number, account, ad, activity, shadow, opened, lease, attempt, retiring, evicting,
                draining, cause, keeper)
};

}  // namespace troupe::actors::execute
