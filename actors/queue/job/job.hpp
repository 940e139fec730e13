#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "actors/protocol/gateway_messages.hpp"
#include "actors/protocol/match_messages.hpp"
#include "runtime/system/job_id.hpp"

namespace troupe::actors::queue {

/// HTCondor's numbers. A job stays `running` while its files move.
enum class job_status : std::uint8_t { idle = 1, running = 2, removed = 3, completed = 4, held = 5 };

/// In the cluster's ad of jobs that have moved: the node of the server that gave out their id.
inline const classad::name home_server_node{"HomeServerNode"};
/// The name of the server for which a job is frozen.
inline const classad::name moving_to{"MovingTo"};

/// While a job is `engaged`: since when.
inline const classad::name engaged_since{"EngagedSince"};

/// While `avoid_last_machine` is in force: the job's own Requirements.
inline const classad::name usual_requirements{"UsualRequirements"};
/// In the cluster's ad: the job transforms of the server that took it in.
inline const classad::name site_transforms{"SiteTransforms"};

/// Who runs a cluster's jobs: a machine's slots, or one of the server's desks.
enum class runner : std::uint8_t { slots, grid, workflow };

/// What the jobs of one submission share.
struct cluster {
  /// Unlike the id, it never wraps.
  std::uint64_t serial = 0;
  int id = 0;
  std::string owner;
  shared_ad ad;
  bool has_match_macros = false;
  /// Its `home_server_node`, or empty.
  std::string home = {};
  runner run_by = runner::slots;
  /// For a node's jobs: the cluster id of their workflow, or else 0, and the node's place in it.
  int workflow = 0;
  std::uint32_t node = 0;
  /// It has a `max_materialize`.
  bool is_capped = false;
};

/// Takes the id and the owner from the ad.
std::shared_ptr<const cluster> make_cluster(std::uint64_t serial, classad::ad content);

/// One run of a job. While a job has one, a job actor and a shadow exist for it, and it starts nowhere else.
struct attempt {
  std::uint32_t epoch = 0;
  claim_id claim = 0;
  address machine;
  bool started = false;
  /// After `condor_rm -forcex`: nobody waits for the machine.
  bool abandoned = false;
  /// After `condor_vacate_job`, and after it with -fast.
  bool vacated = false;
  bool vacated_fast = false;
  /// 0 if an older release began it.
  std::int32_t lease_seconds = 0;
};

/// A row of the queue. Rows never change; a transition makes a new one.
struct job {
  std::shared_ptr<const queue::cluster> cluster;
  /// Chained to the cluster's.
  classad::ad ad;
  std::shared_ptr<const queue::attempt> attempt;
  int proc = 0;
  job_status status = job_status::idle;
  /// Frozen for a move: it neither runs nor changes.
  bool moving = false;
  /// A desk has work under way for it, so it cannot leave the queue: what an attempt is to a slot's job.
  bool engaged = false;
  /// Its cluster is capped, and it does not start until the `turn_desk` has a place for it.
  bool awaits_turn = false;

  job_id id() const { return {cluster->id, proc}; }
  bool runnable() const {
    return status == job_status::idle && !attempt && !moving && !awaits_turn &&
           cluster->run_by == runner::slots;
  }
  bool at_rest() const { return !attempt && !engaged; }
  bool has_ended() const { return status == job_status::completed || status == job_status::removed; }
  /// Whether it takes one of a capped cluster's places.
  bool is_active() const { return !at_rest() || (status == job_status::idle && !awaits_turn); }
};

using job_ptr = std::shared_ptr<const job>;

/// `differences` holds the ProcId.
job make_job(std::shared_ptr<const cluster> of, classad::ad differences);

/// How many active jobs the row's cluster may have. The row can differ from its cluster after an edit.
std::int64_t most_active_jobs(const job& row);

/// The same row, frozen for a move to that server, or no longer.
job_ptr frozen(const job& row, const std::string& server);
job_ptr thawed(const job& row);

/// The job's ad with GlobalJobId as text. Rows share one expression for it, to save memory.
classad::ad whole_ad(const classad::ad& row);

/// The ad as the caller may see it. Environments and URLs hold secrets, so even a constraint sees only the
/// caller's own.
shared_ad visible_ad(const job_ptr& row, const caller& by);

/// Takes the cluster's ad.
bool is_workflow(const classad::ad& common);

/// In the local or the scheduler universe.
bool runs_beside_server(const classad::ad& job);

/// The absolute path of the job's event log, or empty.
std::string log_path(const classad::ad& job);

}  // namespace troupe::actors::queue
