#include "actors/execute/limit_settings.hpp"

#include <fmt/format.h>

#include "actors/protocol/attributes.hpp"
#include "actors/protocol/resources.hpp"
#include "runtime/submit/memory_request.hpp"
#include "runtime/submit/universe.hpp"

namespace troupe::actors::execute {

limit_settings::limit_settings(const config::settings& knobs, const node_identity& node) {
  constexpr std::string_view knob = "CGROUP_MEMORY_LIMIT_POLICY";
  const std::string policy = to_lower(knobs.string(knob));
  if (policy == "custom") {
    custom_memory = knobs.expression("CGROUP_HARD_MEMORY_LIMIT_EXPR");
    if (!custom_memory) knobs.reject(knob, "this needs CGROUP_HARD_MEMORY_LIMIT_EXPR");
  } else if (policy == "none") {
    limits_memory = false;
  } else if (!policy.empty() && policy != "hard") {
    knobs.reject(knob, "must be hard, custom or none");
  }
  attributes.set("LimitEnforcement",
                 node.cgroup_version == 0 ? "sampled" : fmt::format("cgroup v{}", node.cgroup_version));
}

bool runs_in_carved_slot(const classad::ad& job) {
  constexpr auto vanilla = static_cast<std::int64_t>(submit::universe::vanilla);
  return job.integer(attr::job_universe).value_or(vanilla) == vanilla;
}

process::job_limits limits_for(const classad::ad& job, const classad::ad& slot, const limit_settings& machine,
                               classad::moment now) {
  if (!runs_in_carved_slot(job)) return {};
  process::job_limits limits{.cpus = slot.integer(attr::cpus).value_or(0)};
  if (machine.custom_memory) {
    const auto amount = classad::evaluate(*machine.custom_memory, slot, &job, now).as_real().value_or(0);
    limits.memory_mib = amount > 0 && amount < 1e12 ? static_cast<std::int64_t>(amount) : 0;
  } else if (machine.limits_memory && submit::names_its_memory(job)) {
    // A claim may be larger than its job needs, and a job's fate should not depend on the one before it.
    const auto own_share = share_for(job, slot, now);
    limits.memory_mib = own_share ? own_share->memory_mib : slot.integer(attr::memory).value_or(0);
  }
  return limits;
}

}  // namespace troupe::actors::execute
