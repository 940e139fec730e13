#include "actors/queue/checkpoint/checkpoints.hpp"

#include <fmt/format.h>

#include "actors/protocol/attributes.hpp"
#include "store/job_spool.hpp"
#include "store/spool.hpp"

namespace troupe::actors::queue {

namespace {

/// Beside the user's spools, which have names of another form.
constexpr const char* checkpoint_folder_name = "checkpoints";

}  // namespace

std::string checkpoint_of(const classad::ad& job) {
  if (job.find_own(checkpoint_name_attribute) == nullptr) return {};
  std::string name = job.string(checkpoint_name_attribute).value_or("");
  // An ad can be edited or copied, and must not lead to the removal of anything else.
  const std::string start = fmt::format("{}.{}-", job.integer(attr::cluster_id).value_or(0),
                                        job.integer(attr::proc_id).value_or(0));
  const bool is_own = name.size() == start.size() + 16 && name.starts_with(start) &&
                      name.find_first_not_of("0123456789abcdef", start.size()) == std::string::npos;
  return is_own ? name : std::string();
}

std::string new_checkpoint_name(job_id job, std::uint64_t random) {
  return fmt::format("{}.{}-{:016x}", job.cluster, job.proc, random);
}

std::string checkpoint_folder(const std::string& spool, const std::string& owner) {
  return store::job_spools(store::spool_paths(spool).root) / owner / checkpoint_folder_name;
}

void make_checkpoint_folder(const std::string& spool, const std::string& owner) {
  store::make_job_spool(store::spool_paths(spool).root, owner, checkpoint_folder_name);
}

}  // namespace troupe::actors::queue
