#pragma once

#include <optional>
#include <vector>

#include "actors/protocol/claim_messages.hpp"
#include "actors/queue/job/transition.hpp"

// Among the server, submitters, shadows and jobs. They live and restart together, so none of these is ever
// lost.
//
// From one job to the next on a claim:
//
//   shadow ─want_job→ submitter ─next_job→ shadow ─attempt_over→ job ─proposal→ server
//   server, after one sync for the end of that job and the start of the next: new job actor ─begin_attempt→
//   shadow
namespace troupe::actors::queue {

/// Server → submitter: rows that have become runnable, and rows that no longer are, in order.
struct idle_changes {
  struct change {
    job_ptr row;
    bool runnable = false;
  };
  std::vector<change> changes;
  /// After a restart: the rows whose attempts may still be running.
  std::vector<job_ptr> resumed;
  command_stamp command;
};

/// Shadow → submitter → `next_job`.
struct want_job {
  claim_id claim = 0;
  shared_ad slot;
};
struct next_job {
  /// Null if nothing fits. Otherwise the shadow must pass it to the server, or nobody will run it.
  job_ptr row;
};

/// Shadow → submitter.
struct claim_closed {
  claim_id claim = 0;
  /// The claim was refused or broke, and the same request should not be tried again at once.
  bool failed = false;
};

/// Shadow → server: run this job on my claim, unless the row has changed. Answered as a `proposal` is.
struct assignment {
  job_ptr row;
  claim_id claim = 0;
  address machine;
  shared_ad slot;
  address shadow;
};

/// Server → shadow, directly or through its job: ask the machine about the claim until it answers. A shadow
/// that resumes an attempt waits for this, since its job actor must be there first.
struct find_claim {};

/// Job → shadow: its assignment is on disk.
struct begin_attempt {
  job_ptr row;
};

/// Job → shadow: after `condor_rm -forcex`, end the attempt without waiting for the machine. The gentle way
/// is `stop_attempt`.
struct abandon_attempt {};

/// Shadow → job, as are `attempt_started` and `process::usage`.
struct attempt_over {
  attempt_outcome outcome;
  std::optional<assignment> next;
};

/// Job → server: make this change, unless a command has changed the row first. Answered at once by a
/// `current_row`. When the change ends the attempt and is on disk, the shadow gets `begin_attempt` or
/// `claim_free`.
struct proposal {
  transition change;
  address shadow;
  std::optional<assignment> next;
};

/// Server → job, whenever its row has changed or a proposal was turned down.
struct current_row {
  enum class cause : std::uint8_t { command, accepted, rejected };
  /// Null once the job has left the queue.
  job_ptr row;
  cause why = cause::command;
};

/// Server → shadow: all that it reported is on disk, and no job is assigned to it.
struct claim_free {
  /// The machine has been set aside.
  bool give_up = false;
};

}  // namespace troupe::actors::queue
