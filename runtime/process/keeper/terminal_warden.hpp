#pragma once

#include <array>
#include <optional>
#include <string>

#include "runtime/process/keeper/confinement.hpp"
#include "runtime/process/keeper_messages.hpp"
#include "runtime/system/file.hpp"

namespace troupe::process {

/// A running job, as far as a shell needs it to start in the same place and under the same limits.
struct job_setting {
  const run_job& order;
  const std::string& sandbox_path;
  int pid = 0;
  const confinement& confined;
};

struct shell_outcome {
  /// The exit code, or 128 and the signal.
  int status = 0;
  failure failed;
  TROUPE_FIELDS(status, failed)
};

/// A child of the keeper that starts one shell and adopts its orphans, so that they can be told from the
/// job's. It kills them all when the shell ends. Destroying this hangs up on the shell, and kills it too
/// unless it ends soon. The job reaps the warden, and kills it at its own end.
class terminal_warden {
public:
  /// Throws std::system_error.
  terminal_warden(const job_setting& job, const terminal_wish& wish, const std::array<int, 3>& streams);

  /// Readable when there is an outcome.
  int fd() const { return socket_.get(); }

  /// Nothing while any of its processes is left.
  const std::optional<shell_outcome>& outcome();

private:
  descriptor socket_;
  std::optional<shell_outcome> outcome_;
};

}  // namespace troupe::process
