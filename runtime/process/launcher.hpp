#pragma once

#include <memory>
#include <string>

#include "runtime/process/host.hpp"

namespace troupe::process {

/// Forks the launcher, from which keepers and file helpers fork in turn, and starts the thread that serves
/// their connections. Call it before any other thread exists, while the process is still small, and before
/// raising resource limits: jobs get the limits and the umask of this moment. Throws std::system_error.
///
/// Destroying the host ends all helpers and waits a few seconds at most until their jobs are gone. Keepers
/// and lanes may outlive it; they then do nothing.
std::unique_ptr<host> start_host();

/// Removes the sandboxes under `execute_folder` whose keepers are dead, and first kills the processes that
/// are provably their jobs'. It blocks and does not throw. Sandboxes in use and other files are left alone.
void remove_leftovers(const std::string& execute_folder);

}  // namespace troupe::process
