#pragma once

#include <map>

#include "actors/queue/server/desk.hpp"
#include "actors/queue/server/stride.hpp"

namespace troupe::actors::queue {

/// Carries out users' commands, a batch for each commit, so that other work goes on between the batches.
class command_desk : public desk {
public:
  /// Goes on with the commands that a crash cut short.
  command_desk(setting where, std::map<std::uint64_t, job_command> unfinished);

  /// A job must not start just ahead of the command that would stop or change it. If one might, this keeps
  /// `retry` until that command has ended, and returns true. A command that needs the examiner can take
  /// hours, and delays nothing.
  bool delays(const job& row, const std::function<void()>& retry);
  bool idle() const { return running_.empty(); }

private:
  struct running_command {
    job_command command;
    /// Absent after a restart.
    std::optional<requester> asker = {};
    bool stored = false;
    stride batches = {};
    /// Submitters hear of these at the end, so that a cycle sees the whole command.
    std::vector<job_ptr> runnable = {};
    std::vector<std::function<void()>> delayed = {};
    bool is_costly = false;
  };
  struct continue_command {
    std::uint64_t number = 0;
    /// From the examiner.
    std::optional<constraint_finding> finding = {};
  };

  bool receive(const message& content) override;
  void on_change(change_jobs& request);
  void on_continue(const continue_command& next);
  void run_batch(running_command& running);
  void let_jobs_start(running_command& running);
  void finish(std::uint64_t number, running_command ended);

  std::map<std::uint64_t, running_command> running_;
  std::uint64_t last_number_ = 0;
};

}  // namespace troupe::actors::queue
