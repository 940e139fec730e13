#include "runtime/process/keeper/confinement.hpp"

#include <utility>

#include "runtime/process/keeper/spawn.hpp"
#include "runtime/process/launch/identity.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/process/process_tree.hpp"
#include "runtime/system/web_url.hpp"

namespace troupe::process {

confinement::confinement(std::string sandbox_path, cgroup_places places)
    : sandbox_(std::move(sandbox_path)), places_(std::move(places)), images_(folder_of(sandbox_)) {}

bool confinement::ready_for(const run_job& job) {
  if (!job.container) return true;
  container_order order = *job.container;
  if (!is_url(order.image)) {
    order.image = join_path(job.working_folder.empty() ? sandbox_ : job.working_folder, order.image);
    fill_in_sandbox(order.image, sandbox_);
  }
  image_ = images_.provide(order, job.environment);
  return !image_.empty();
}

void confinement::make_cgroup() {
  if (places_.version == 0 || cgroup_) return;
  cgroup_.emplace(places_, std::string(cgroup_prefix) += last_component(folder_of(sandbox_)), limits_);
}

void confinement::begin(const run_job& job) {
  limits_ = job.limits;
  if (cgroup_ && (std::exchange(cgroup_is_spent_, false) || !cgroup_->suits(limits_))) cgroup_.reset();
  if (limits_.memory_mib > 0) make_cgroup();
  container_.reset();
  if (!job.container) return;
  container_order order = *job.container;
  order.image = image_;
  container_.emplace(std::move(order), join_path(folder_of(sandbox_), "container"), sandbox_);
}

bool confinement::join() const {
  const job_cgroup* group = birth_cgroup();
  if (group == nullptr) return give_up_root();
  // Version 1 lets an account move its own processes, and version 2 asks for rights to the files.
  if (places_.version == 1) {
    if (!give_up_root()) return false;
    group->join();
    return true;
  }
  {
    const root_file_rights rights;
    group->join();
  }
  return give_up_root();
}

void confinement::share_processors() {
  if (limits_.cpus <= 0 || places_.cpu.empty()) return;
  make_cgroup();
  if (cgroup_) visit_descendants([&group = *cgroup_](pid_t pid) { group.weigh(pid); });
}

bool confinement::ran_out_of_memory() {
  // Its count of kills cannot be reset.
  return cgroup_is_spent_ = cgroup_ && cgroup_->ran_out();
}

}  // namespace troupe::process
