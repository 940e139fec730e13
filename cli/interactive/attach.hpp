#pragma once

#include <functional>
#include <memory>

#include "cli/interactive/local_terminal.hpp"
#include "cli/interactive/session.hpp"

namespace troupe::cli::interactive {

struct attach_options {
  /// For a job that is not running yet.
  bool waits = false;
  /// Remove the job after a signal or a refusal.
  bool removes_on_interrupt = false;
  /// Called first. What it throws counts as a refusal.
  std::function<void()> announce = [] {};
};

/// The shell that the user has here, for `shell_request::shells`.
std::string own_shell();

/// Runs a shell beside the job, and returns the status for the command to exit with. After a signal, the
/// process ends by it, also if `signals` has noted it before.
int attach(client& node, const shell_request& request, attach_options options,
           std::unique_ptr<signal_watch> signals = std::make_unique<signal_watch>());

/// Returns when the job has stopped running, and so its outputs are back.
void await_job_end(client& node, const std::string& job);

}  // namespace troupe::cli::interactive
