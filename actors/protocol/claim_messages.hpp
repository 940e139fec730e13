#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "actors/protocol/actor.hpp"
#include "actors/protocol/match_messages.hpp"
#include "runtime/process/keeper_messages.hpp"
#include "runtime/system/fields.hpp"
#include "runtime/system/job_id.hpp"

// Between a shadow and the machine and slot of its claim.
//
// Those marked "ordered" go over an `ordered_link`. So do the keeper's own messages, which the slot passes
// on: to the shadow all its events but `keeper_lost`, and from the shadow `feed_input`, `stream_taken`,
// `pack_outputs`, `pull_output` and `run_again`.
namespace troupe::actors {

/// The lease of a claim that has not had a job yet.
inline constexpr std::chrono::seconds opening_lease{120};

/// Shadow → machine. The new slot answers `claim_accepted`, or the machine `claim_ended`.
struct request_claim {
  claim_id claim = 0;
  std::string submitter;
  std::string owner;
  /// Where that name of an account holds.
  std::string uid_domain;
  shared_ad request;
  /// The devices that the negotiator has set aside. Others may be meant for claims that are on their way.
  allotments named = {};
  TROUPE_FIELDS(claim, submitter, owner, uid_domain, request, named)
};

/// Slot → shadow, ordered.
struct claim_accepted {
  shared_ad slot;
  /// It understands `start_attempt::is_chained`.
  bool keeps_cluster_ad = false;
  TROUPE_FIELDS(slot, keeps_cluster_ad)
};

/// Shadow → machine → slot, after the server has restarted. The slot answers `claim_resumed` if it still has
/// that attempt, and then repeats the events that the old shadow may have missed. Otherwise the answer is
/// `claim_ended`.
struct resume_claim {
  claim_id claim = 0;
  job_id job;
  std::uint32_t epoch = 0;
  address shadow;
  TROUPE_FIELDS(claim, job, epoch, shadow)
};

/// Slot → shadow, ordered.
struct claim_resumed {
  shared_ad slot;
  std::uint64_t attempt = 0;
  bool keeps_cluster_ad = false;
  TROUPE_FIELDS(slot, attempt, keeps_cluster_ad)
};

/// How a job finds its files. Each path is absolute, or relative to the working folder.
struct job_paths {
  /// Empty for the sandbox.
  std::string working_folder;
  std::string executable;
  /// Empty for /dev/null.
  std::string input;
  std::string output;
  std::string error;
  bool stream_output = false;
  bool stream_error = false;
  bool has_inputs = false;
  process::run_terms terms;
  TROUPE_FIELDS(working_folder, executable, input, output, error, stream_output, stream_error, has_inputs,
                terms)
};

/// Shadow → slot, ordered. It also says that the result of the attempt before is committed.
struct start_attempt {
  /// Counts this claim's attempts.
  std::uint64_t attempt = 0;
  job_id job;
  /// Counts this job's attempts.
  std::uint32_t epoch = 0;
  shared_ad job_ad;
  job_paths paths;
  duration lease{};
  /// `job_ad` has only the job's own attributes. The rest are in the last `cluster_ad` on this link.
  bool is_chained = false;
  std::optional<classad::ad> cluster_ad = {};
  TROUPE_FIELDS(attempt, job, epoch, job_ad, paths, lease, is_chained, cluster_ad)
};

enum class stop_reason : std::uint8_t { vacate, hold, remove, vacate_fast };

/// Shadow → slot, ordered.
struct stop_attempt {
  stop_reason why = stop_reason::vacate;
  TROUPE_FIELDS(why)
};

/// Slot → shadow, ordered: send no further job.
struct claim_retiring {
  /// Why the job is being evicted, if it is.
  std::string cause;
  TROUPE_FIELDS(cause)
};

/// Server → machine: jobs that failed there went on to succeed elsewhere, so take no new claims for a while.
struct set_aside {
  duration length{};
  std::string cause;
  TROUPE_FIELDS(length, cause)
};

/// Shadow → slot: any result is committed, and there is no next job.
struct release_claim {};

/// Machine or slot → shadow: the claim is gone or never was, and its job's processes are being killed.
struct claim_ended {
  std::string cause;
  TROUPE_FIELDS(cause)
};

/// Slot → shadow, which sends it back. The lease runs from the `sent` of the last one that came back.
struct heartbeat {
  time_point sent;
  TROUPE_FIELDS(sent)
};

/// Either way: carries nothing but its envelope's acknowledgement.
struct link_receipt {};

/// Slot → server, when its shadow is silent. The server answers only if no job of its queue runs on that
/// claim, with the same message, and the slot then need not wait out the lease.
struct check_claim {
  claim_id claim = 0;
  std::uint64_t attempt = 0;
  TROUPE_FIELDS(claim, attempt)
};

}  // namespace troupe::actors

MSGPACK_ADD_ENUM(troupe::actors::stop_reason)
