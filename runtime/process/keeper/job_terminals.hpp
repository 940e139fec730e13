#pragma once

#include <map>
#include <optional>
#include <vector>

#include "runtime/process/keeper/terminal.hpp"

namespace troupe::process {

/// A keeper's terminals. One stays after its processes have ended, until its caller has the last output.
class job_terminals {
public:
  using clock = terminal::clock;

  /// Call it before each start of a job. One that waits for a terminal gets a standard input that ends when
  /// the wait is over. Throws std::system_error.
  void prepare(run_job& job);

  /// `job_pid` is 0 unless the job is running.
  void take(terminal_call call, const std::string& sandbox_path, int job_pid, const confinement& confined);

  /// Does what is due, and returns the answers that follow from it.
  std::vector<terminal_answer> advance();

  /// Call `advance` when this is readable, or at that time. It is -1 until a terminal has been opened.
  int fd() const { return watcher_.get(); }
  clock::time_point wake_time() const;

private:
  using terminal_map = std::map<std::uint64_t, terminal>;

  terminal_map::iterator open(const terminal_call& call, const job_setting& job);
  void close(terminal_map::iterator place);

  run_job order_;
  descriptor watcher_;
  terminal_map open_;
  std::vector<terminal_answer> answers_;

  /// The two ends of the standard input of a job that waits for a terminal.
  descriptor job_input_;
  descriptor job_hold_;
  clock::time_point awaited_until_;
};

}  // namespace troupe::process
