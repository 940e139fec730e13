#pragma once

#include <list>

#include "tests/scratch_folder.hpp"
#include "tests/system/processes.hpp"

namespace troupe::testing {

/// A throw-away Slurm of one node on loopback, without privileges, set up for many short jobs.
class slurm_cluster {
public:
  static bool is_installed();

  explicit slurm_cluster(std::int64_t cpus);

  /// Submits an array of /bin/true, and returns once Slurm has recorded each as completed.
  void run_jobs(std::int64_t count);

private:
  /// Dies with all that it has started.
  struct daemon {
    explicit daemon(const invocation& call) : child(call) {}
    ~daemon();
    child_process child;
  };

  invocation command(std::string line) const;
  void await(const char* what, const std::function<bool()>& done);

  scratch_folder folder_;
  std::list<daemon> daemons_;
  std::int64_t submitted_ = 0;
};

}  // namespace troupe::testing
