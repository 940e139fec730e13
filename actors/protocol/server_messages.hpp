#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/classad/ad.hpp"
#include "runtime/process/transfer.hpp"

// Between queue servers, and between a server and the manager's id service. docs/ids.md has the rules.
namespace troupe::actors {

namespace names {
inline constexpr const char* ids = "ids";
}

/// How a server numbers its clusters: by its SCHEDD_INDEX, 0 to 99, or in one of these ways.
namespace numbering {
inline constexpr int plain = -1;
inline constexpr int sequential = -2;
/// It may give out no id.
inline constexpr int none = -3;
}  // namespace numbering

/// Server → id service → `ids_granted` or `ids_refused`. It is repeated as `highest` grows. By the time it
/// is sent, the server has durably given up any other numbering.
struct apply_for_ids {
  std::string name;
  int numbering = numbering::plain;
  /// Of all the ids that it ever gave out.
  std::int64_t highest = 0;
  TROUPE_FIELDS(name, numbering, highest)
};
struct ids_granted {
  int numbering = numbering::plain;
  /// Above every id that the pool had given out.
  std::int64_t floor = 1;
  /// Where its ids wrap to: above those that others may have given out and that it could give too.
  std::int64_t wrap_floor = 1;
  /// The servers whose nodes have been revoked.
  std::vector<std::string> revoked;
  TROUPE_FIELDS(numbering, floor, wrap_floor, revoked)
};
struct ids_refused {
  int numbering = numbering::plain;
  std::string cause;
  TROUPE_FIELDS(numbering, cause)
};

/// Server → id service → `id_taken`, once that is on disk.
struct take_id {};
struct id_taken {
  std::int64_t id = 0;
  TROUPE_FIELDS(id)
};

/// Origin → target → `move_welcomed`, before any job is frozen.
struct announce_move {
  std::string uid_domain;
  TROUPE_FIELDS(uid_domain)
};
struct move_welcomed {
  /// Empty if jobs may come.
  std::string objection;
  TROUPE_FIELDS(objection)
};

/// Courier → target → `parcel_verdict`: frozen jobs of one cluster. It is repeated until there is a verdict.
struct job_parcel {
  /// Counts up at the origin, for all its life.
  std::uint64_t number = 0;
  /// The origin has acted on the verdicts of all lower numbers, and that is on its disk.
  std::uint64_t settled_below = 0;
  std::string origin_name;
  std::string uid_domain;
  classad::ad cluster_ad;
  std::vector<classad::ad> jobs;
  /// Of a workflow.
  std::vector<std::string> journal = {};
  TROUPE_FIELDS(number, settled_below, origin_name, uid_domain, cluster_ad, jobs, journal)
};
/// It is on the target's disk, and never changes.
struct parcel_verdict {
  std::uint64_t number = 0;
  /// Empty if the target has the jobs.
  std::string objection;
  TROUPE_FIELDS(number, objection)
};

/// Target → courier → `spool_chunk`. Chunk 0 starts the stream afresh.
struct pull_spool {
  std::uint64_t chunk = 0;
  /// It is of the stream of the jobs' checkpoints, and not of their spool.
  bool of_checkpoints = false;
  TROUPE_FIELDS(chunk, of_checkpoints)
};
struct spool_chunk {
  process::chunk part;
  process::failure failed;
  TROUPE_FIELDS(part, failed)
};

/// Server → the server that gave out the id → `moved_ends_noted`, once that is on disk.
struct moved_jobs_ended {
  std::uint64_t number = 0;
  int cluster = 0;
  /// The cluster's QDate, which tells it from a later one with that id.
  std::int64_t queued = 0;
  std::vector<int> procs;
  TROUPE_FIELDS(number, cluster, queued, procs)
};
struct moved_ends_noted {
  std::uint64_t number = 0;
  TROUPE_FIELDS(number)
};

}  // namespace troupe::actors
