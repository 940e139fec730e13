#pragma once

#include <map>
#include <set>

#include "actors/protocol/server_messages.hpp"
#include "actors/queue/state/move_book.hpp"
#include "tests/simulator/scene.hpp"

namespace troupe::testing::simulator {

/// All that the servers' disks and the machines have shown of one job.
struct known_job {
  /// As last written, to the queue or to history.
  actors::queue::job row;
  member* server = nullptr;
  /// The servers whose disks have its row, and those at which it is frozen for a move.
  std::set<std::string> held_by;
  std::set<std::string> frozen_at;
  bool has_ended = false;
  /// After `condor_rm -forcex` nobody waits for its process.
  bool may_be_abandoned = false;

  /// The newest attempt that was assigned, started, exited and delivered.
  std::uint32_t assigned = 0;
  std::uint32_t started = 0;
  std::uint32_t exited = 0;
  std::uint32_t delivered = 0;
  int exit_code = 0;
  /// Where its process is alive, and on which claim.
  member* runs_on = nullptr;
  actors::claim_id claim = 0;

  bool has_succeeded() const {
    return has_ended && row.status == actors::queue::job_status::completed && row.ad.integer("ExitCode") == 0;
  }
};

/// Follows every job through the commits that reach a disk and the runs on the machines, and checks that it
/// is never lost, is in one place, runs once at a time and ends once.
class job_ledger {
public:
  explicit job_ledger(scene& where) : scene_(where) {}

  void on_written(member& server, const store::batch& commit);
  void on_run(member& where, const run_news& news);
  void on_file_request(const member& server, const process::file_request& request);

  std::map<job_id, known_job> jobs;
  /// Told of a job that has just come into the pool, and of one that has just ended.
  std::function<void(const known_job&)> on_new;
  std::function<void(const known_job&)> on_ended;

  /// How many jobs the disks show to be held, released or removed for this reason.
  std::size_t changed_for(const std::string& reason) const;
  /// The events that each server has committed for each log.
  std::map<std::pair<std::string, std::string>, std::string> owed_logs;
  /// Workflows that have moved without one of their jobs, which was then held for its user to sort out.
  std::set<int> torn_workflows;

private:
  struct server_disk {
    std::map<std::uint64_t, std::shared_ptr<const actors::queue::cluster>> clusters;
    std::map<std::uint64_t, actors::queue::departure> departures;
    std::uint64_t newest_seq = 0;
  };

  /// What one commit did.
  struct effects {
    std::set<job_id> touched;
    std::vector<job_id> added;
    std::vector<job_id> ended;
  };

  void take_row(member& server, const store::batch::change& change, effects& done);
  void take_history(member& server, std::string_view record, effects& done);
  void take_departure(const member& server, const store::batch::change& change, effects& done);
  void take_feed(const member& server, std::string_view record);
  known_job& update(member& server, actors::queue::job row, effects& done);
  void check_place(job_id id, const known_job& job);
  void check_result(job_id id, const known_job& job);
  void check_checkpoint(const known_job& job);
  void on_started(member& machine, known_job& job, const run_news& news);

  scene& scene_;
  std::map<std::string, server_disk> disks_;
  std::map<std::string, std::set<job_id>> changed_for_;
  std::set<std::string> removed_checkpoints_;
};

}  // namespace troupe::testing::simulator
