#pragma once

#include <chrono>

#include "runtime/system/file.hpp"

namespace troupe::process {

/// Makes this process a subreaper, and SIGCHLD, which must be blocked, something to poll for.
class child_signals {
public:
  child_signals();

  int fd() const { return signals_.get(); }

  /// Forgets the signal. Call it before reaping, so that no later death is missed.
  void acknowledge();

private:
  descriptor signals_;
};

/// The timeout for poll(2) that ends at `time`, or never for the largest one.
int poll_timeout(std::chrono::steady_clock::time_point time);

}  // namespace troupe::process
