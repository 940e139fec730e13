#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "cli/client/client.hpp"
#include "cli/interactive/local_terminal.hpp"

namespace troupe::cli::interactive {

struct shell_request {
  /// "C.P"
  std::string job;
  /// Empty for a shell that reads its input.
  std::string command = {};
  /// Between commas.
  std::string shells = {};
  bool has_tty = false;
  /// The job was submitted for this shell.
  bool ends_job = false;
};

/// As from ssh: the shell was opened, but its end was not seen.
inline constexpr int status_connection_lost = 255;

/// Connects this process's standard streams to a shell beside the job, until that ends. Returns its status,
/// or nothing if the job is not running. Throws input_error if the shell is refused. `opened` gets the id of
/// the job's first process, before any output.
std::optional<int> run_session(const endpoint& gateway, const shell_request& request,
                               const signal_watch& signals, const std::function<void(std::int64_t)>& opened);

}  // namespace troupe::cli::interactive
