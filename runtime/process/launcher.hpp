#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "runtime/process/lasting_host.hpp"

namespace troupe::process {

struct host_options {
  /// A file helper ends after about this long with no request and no stream.
  std::chrono::milliseconds helper_idle_time{30'000};
  /// How long the reading of inputs may stand still; 0 is for ever.
  std::chrono::milliseconds input_patience{0};
  /// Called once, on the host's thread, if the launcher is killed. Running helpers go on, but no other can
  /// start until the node itself starts again.
  std::function<void()> on_launcher_lost;
  /// From `lasting_host::bequeath`, before the exec. The launcher of that time stays until its keepers have
  /// ended, so new jobs get keepers of the new program.
  std::string inheritance;
};

/// Forks the launcher, from which keepers and file helpers fork in turn, and starts the thread that serves
/// their connections. Call it before any other thread exists, while the process is still small, and before
/// raising resource limits: jobs get the limits and the umask of this moment. Throws std::system_error.
///
/// Destroying the host ends all helpers and waits a few seconds at most until their jobs are gone. Keepers
/// and lanes may outlive it; they then do nothing.
std::unique_ptr<lasting_host> start_host(host_options options = {});

/// Removes the sandboxes under `execute_folder` whose keepers are dead, and first kills the processes that
/// are provably their jobs'. It blocks and does not throw. Sandboxes in use and other files are left alone.
void remove_leftovers(const std::string& execute_folder);

}  // namespace troupe::process
