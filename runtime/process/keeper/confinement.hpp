#pragma once

#include <optional>
#include <string>

#include "runtime/process/keeper/container.hpp"
#include "runtime/process/keeper/image_shelf.hpp"
#include "runtime/process/keeper/job_cgroup.hpp"
#include "runtime/process/keeper_messages.hpp"

namespace troupe::process {

/// What a keeper's jobs are kept within: limits, and a container for those that ask. A job with neither
/// costs no system call here until it has run for a second.
class confinement {
public:
  explicit confinement(std::string sandbox_path, cgroup_places places = node_cgroups());

  /// Whether the job's image is ready, if it has one. If not, ask again after SIGCHLD or call `abandon`.
  /// Throws std::runtime_error if it cannot be had.
  bool ready_for(const run_job& job);
  bool preparing() const { return images_.busy(); }
  void abandon() { images_.abandon(); }

  /// Sets up for a job that `ready_for` has passed. Throws std::system_error.
  void begin(const run_job& job);
  /// That job's container, or null.
  container* box() { return container_ ? &*container_ : nullptr; }
  const container* box() const { return container_ ? &*container_ : nullptr; }
  /// The cgroup in which it must start, or null.
  const job_cgroup* birth_cgroup() const { return cgroup_ && limits_.memory_mib > 0 ? &*cgroup_ : nullptr; }

  /// For a new child: enters the job's memory limit, and then does `give_up_root`. It may follow vfork.
  [[nodiscard]] bool join() const;

  /// Puts the keeper's descendants under the job's weight. A move takes a global lock and some milliseconds.
  void share_processors();

  std::int64_t memory_limit_mib() const { return limits_.memory_mib; }
  /// Whether only sampling can catch a job that passes its limit.
  bool relies_on_samples() const { return limits_.memory_mib > 0 && !(cgroup_ && cgroup_->limits_memory()); }
  /// Whether the kernel has killed one of the job's processes for passing the limit.
  bool ran_out_of_memory();

private:
  void make_cgroup();

  std::string sandbox_;
  cgroup_places places_;
  job_limits limits_;
  std::optional<job_cgroup> cgroup_;
  bool cgroup_is_spent_ = false;
  image_shelf images_;
  std::string image_;
  std::optional<container> container_;
};

}  // namespace troupe::process
