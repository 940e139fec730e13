#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "runtime/process/cgroups.hpp"
#include "runtime/process/confinement_messages.hpp"
#include "runtime/system/file.hpp"

namespace troupe::process {

/// The cgroup of a keeper's jobs, one after another. The keeper stays outside, so the kernel never picks it
/// for their want of memory. What cannot be made or set is done without, and nothing throws.
class job_cgroup {
public:
  job_cgroup(const cgroup_places& places, const std::string& name, job_limits limits);
  job_cgroup(const job_cgroup&) = delete;
  job_cgroup& operator=(const job_cgroup&) = delete;
  ~job_cgroup();

  /// Whether the next job would be as well off here as in a new one.
  bool suits(job_limits limits) const;
  bool limits_memory() const { return limits_memory_; }

  /// The folder for CLONE_INTO_CGROUP, or -1.
  int birthplace() const { return version_ == 2 && !locks_.empty() ? locks_.front().get() : -1; }
  /// Puts the caller under the memory limit, with one system call.
  void join() const;
  /// Gives a running process the weight of the job's CPUs.
  void weigh(pid_t pid);

  /// Whether the kernel has killed a process for passing the limit.
  bool ran_out() const;

private:
  bool make(const std::string& folder);
  void limit_memory();

  int version_;
  job_limits limits_;
  std::string memory_;
  std::string cpu_;
  std::vector<std::string> made_;
  std::vector<descriptor> locks_;
  bool limits_memory_ = false;
  bool has_weight_ = false;
  /// Kept open, since every job needs them.
  descriptor entrance_;
  descriptor events_;
  descriptor charged_;
};

}  // namespace troupe::process
