#pragma once

#include <sys/resource.h>

#include "runtime/process/keeper_messages.hpp"

namespace troupe::process {

/// Adds up the CPU time and memory of one job's processes. Its figures never fall.
class usage_meter {
public:
  /// Counts a child that the keeper reaped, with all that this child had reaped.
  void add_reaped(const rusage& used);

  /// Counts the living processes, and returns their resident memory in KiB.
  std::int64_t sample();

  /// The kernel has seen the job use this much.
  void raise_peak(std::int64_t kib) { raise_to({.peak_memory_kib = kib}); }

  const usage& total() const { return total_; }

private:
  void raise_to(const usage& living);

  usage reaped_;
  usage total_;
};

}  // namespace troupe::process
