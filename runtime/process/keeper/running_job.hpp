#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "runtime/process/keeper/output_streamer.hpp"
#include "runtime/process/keeper/sandbox.hpp"
#include "runtime/process/keeper/spawn.hpp"
#include "runtime/process/keeper/usage_meter.hpp"

namespace troupe::process {

/// A job from its first process's start to `job_ended`. It reaps and kills every child of this process.
class running_job {
public:
  using clock = std::chrono::steady_clock;

  running_job(std::uint64_t attempt, spawned_job spawned, output_streamer streamer, const sandbox& place);

  /// Collects the processes that have ended. Call it after each SIGCHLD.
  void reap();
  void stop(const stop_job& request);
  void lose_lease();
  void stream_taken() { streamer_.taken(); }
  file_peeked peek(const peek_file& request) const;

  /// Does what is due, and returns the events that follow from it. After `job_ended`, or the `start_failed`
  /// of a container, the job is over.
  std::vector<keeper_event> advance();

  /// When to call `advance`, if nothing happens before.
  clock::time_point wake_time() const;

  bool has_processes() const { return has_processes_; }
  /// Of its first process; 0 once that has ended.
  pid_t pid() const { return first_process_ended_ ? 0 : spawned_.pid; }

private:
  void kill_tree(clock::time_point now);
  void measure(clock::time_point now, std::vector<keeper_event>& events);
  void check_memory(std::int64_t resident_kib);
  bool has_begun() const;
  std::optional<start_failed> container_failure() const;
  keeper_event last_event();
  failure sync_standard_files() const;
  usage used() const;

  spawned_job spawned_;
  output_streamer streamer_;
  const sandbox& sandbox_;
  usage_meter meter_;
  usage reported_;
  job_ended outcome_;
  bool announced_ = false;
  bool first_process_ended_ = false;
  bool has_processes_ = true;
  bool shares_processors_ = false;

  clock::time_point started_at_ = clock::now();
  clock::time_point announce_at_;
  clock::time_point sample_at_;
  clock::time_point report_at_;
  clock::time_point kill_at_ = clock::time_point::max();
  std::optional<clock::time_point> killing_since_;
};

}  // namespace troupe::process
