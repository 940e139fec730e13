#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "actors/protocol/feed_event.hpp"
#include "runtime/classad/ad.hpp"
#include "runtime/system/fields.hpp"
#include "runtime/system/job_id.hpp"

// What the gateway asks for its clients. Each request goes with a ticket, and gets one answer with the same
// ticket: the one named beside it, or a `refusal`. The queue server's answers show only what is on disk.
//
// The gateway is an `actor` (actor.hpp) under the name `names::gateway`, and also speaks node_messages.hpp.
// The node builds it from actors/gateway/service.hpp, before any other actor and outside the scheduler:
//
//     gateway::service service(settings);  // Binds the socket and the port. It may block or throw.
//     service.make_actor(gateway::node_facts{.name = ..., .address = "<ip:port>"});  // At each restart too.
//
// The service owns the transport and any worker threads, and outlives the actor. It accepts clients once the
// first actor has started. Admins are root, the node's own account and QUEUE_SUPER_USERS.
namespace troupe::actors {

/// Who asks, as the gateway has proved it.
struct caller {
  std::string user;
  /// May change any job, and stop the node.
  bool admin = false;
  TROUPE_FIELDS(user, admin)
};

struct refusal {
  enum class kind : std::uint8_t {
    invalid,
    forbidden,
    not_found,
    conflict,
    too_large,
    /// Nothing was acknowledged; the same request may be sent again.
    unavailable,
  };
  kind why = kind::invalid;
  std::string cause;
  TROUPE_FIELDS(why, cause)
};

// To the server.

/// → `cluster_reserved`
struct reserve_cluster {
  caller by;
};
struct cluster_reserved {
  int cluster = 0;
};

/// → `jobs_submitted`. The server checks the ads and the files that they name.
struct submit_jobs {
  caller by;
  /// A user's later request with the same key gets the first answer. May be empty.
  std::string idempotency_key;
  std::optional<int> reserved_cluster;
  classad::ad cluster_ad;
  /// Each job's differences, in the order of their ProcIds.
  std::vector<classad::ad> jobs;
};
struct jobs_submitted {
  int cluster = 0;
  int count = 0;
  std::vector<std::string> warnings = {};
};

/// A cluster, or one of its jobs.
struct id_pattern {
  int cluster = 0;
  std::optional<int> proc;
};

enum class job_source : std::uint8_t { queue, history };

/// → `jobs_found`. A job passes if it has any of the ids or owners (when there are some) and meets the
/// constraint. A job that has left the queue is already in history.
struct find_jobs {
  /// Other users' jobs come without their environment, unless this is an admin.
  caller by;
  job_source source = job_source::queue;
  std::vector<id_pattern> ids;
  std::vector<std::string> owners;
  std::optional<classad::expr> constraint;
  std::size_t limit = 1000;
  /// The `next` of the page before.
  std::optional<std::uint64_t> after;
  /// The ads will be shown whole, so GlobalJobId is worth turning from a shared expression into each job's
  /// text.
  bool whole_ads = false;
};
struct jobs_found {
  /// Each is chained to its cluster's ad.
  std::vector<std::shared_ptr<const classad::ad>> jobs;
  std::optional<std::uint64_t> next;
  /// Of the clusters named by id, those with jobs that have moved to or from this server.
  std::vector<int> shared_clusters = {};
};

struct job_totals {
  std::int64_t idle = 0;
  std::int64_t running = 0;
  std::int64_t removed = 0;
  std::int64_t completed = 0;
  std::int64_t held = 0;

  std::int64_t sum() const { return idle + running + removed + completed + held; }
};

/// → `queue_summary`
struct summarize_queue {
  caller by;
};
struct queue_summary {
  job_totals all;
  job_totals mine;
  std::uint64_t newest_seq = 0;
  /// Since the server started: its synced commits, and the time that they took.
  std::int64_t commits = 0;
  double commit_seconds = 0;
};

enum class job_action : std::uint8_t {
  hold,
  release,
  remove,
  force_remove,
  edit,
  adjust_priority,
  vacate,
  vacate_fast
};

/// The jobs that meet all that is given. With neither id nor owner, only those that the caller may change.
struct job_selector {
  std::optional<id_pattern> id;
  std::optional<std::string> owner;
  std::optional<classad::expr> constraint;
};

/// → `jobs_changed`, once it is all on disk. Many jobs change in several commits.
struct change_jobs {
  caller by;
  job_action action = job_action::hold;
  std::vector<job_selector> select;
  /// Empty for HTCondor's usual "via condor_hold (by user NAME)".
  std::string reason;
  int subcode = 0;
  /// For `edit`.
  classad::ad attributes;
  /// For `adjust_priority`.
  std::int64_t amount = 0;
};
struct change_count {
  std::int64_t matched = 0;
  std::int64_t changed = 0;
  std::int64_t denied = 0;
  /// Not among the matched: they are on their way to another server, which may have them already.
  std::int64_t moving = 0;
};
struct jobs_changed {
  /// One for each selector.
  std::vector<change_count> results;
  /// As in `jobs_found`.
  std::vector<int> shared_clusters = {};
};

/// → `jobs_changed`, once the other server has the jobs. Those that are running stay, and count as matched
/// but not changed. If that server does not answer in time, the refusal says so, and the jobs wait for it.
struct move_jobs {
  caller by;
  std::vector<job_selector> select;
  /// The other server's node and name.
  std::string node;
  std::string name;
};

/// → `feed_page`. When there is nothing new, the answer waits for the next event, or comes empty after a
/// while.
struct read_feed {
  /// Absent for "from now on": the page is then empty and comes at once. Past the newest event is refused.
  std::optional<std::uint64_t> after;
  std::size_t limit = 1000;
};
struct feed_page {
  std::vector<feed_event> events;
  /// The `after` for the next page.
  std::uint64_t position = 0;
  /// Set when events after `after` are no longer kept: the oldest that is.
  std::optional<std::uint64_t> behind;
};

// To the collector.

enum class ad_type : std::uint8_t { machine, schedd, submitter };

/// → `ads_found`. The collector evaluates no user's expression: the gateway applies the constraint.
struct find_ads {
  ad_type type = ad_type::machine;
  TROUPE_FIELDS(type)
};
struct ads_found {
  std::vector<std::shared_ptr<const classad::ad>> ads;
  TROUPE_FIELDS(ads)
};

}  // namespace troupe::actors

MSGPACK_ADD_ENUM(troupe::actors::refusal::kind)
MSGPACK_ADD_ENUM(troupe::actors::ad_type)
