#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <string>

#include "tests/scratch_folder.hpp"
#include "tests/system/processes.hpp"

namespace troupe::testing {

/// A throw-away Slurm of one node on loopback, without privileges, set up for many short jobs.
class slurm_cluster {
public:
  static bool is_installed();

  /// The node has 4 GiB for each CPU.
  explicit slurm_cluster(std::int64_t cpus);
  slurm_cluster(const slurm_cluster&) = delete;
  slurm_cluster& operator=(const slurm_cluster&) = delete;
  ~slurm_cluster();

  /// `SLURM_CONF=PATH`, by which Slurm's commands find it.
  std::string variable() const { return "SLURM_CONF=" + (folder_ / "slurm.conf").native(); }
  /// The standard output of a shell line that must succeed.
  std::string output(const std::string& line) const;
  /// How many of its jobs have ended in this state.
  std::int64_t ended(std::string_view state = "COMPLETED") const;

  /// Submits an array of /bin/true, and returns once Slurm has recorded each as completed.
  void run_jobs(std::int64_t count);

  /// Slurm tells of no events, so this asks `done` again and again. Throws if a daemon dies or `limit`
  /// passes.
  void await(const char* what, const std::function<bool()>& done, std::chrono::seconds limit = 2 * patience);

private:
  /// Dies with all that it has started.
  struct daemon {
    explicit daemon(const invocation& call) : child(call) {}
    ~daemon();
    child_process child;
  };

  invocation command(std::string line) const;

  scratch_folder folder_;
  std::list<daemon> daemons_;
};

}  // namespace troupe::testing
