#include "cli/glidein/demand.hpp"

#include <algorithm>

#include "actors/protocol/attributes.hpp"
#include "actors/protocol/resources.hpp"

namespace troupe::cli::glidein {

std::vector<std::string> demand::job_attributes() const {
  namespace attr = actors::attr;
  std::vector<std::string> names{"Requirements", "RequestCpus", "RequestMemory", "RequestDisk"};
  const std::vector roots{attr::requirements, attr::consumption_cpus, attr::consumption_memory,
                          attr::consumption_disk};
  for (const classad::name& read : classad::closure_of(fresh_, roots).target) names.push_back(read.text());
  return names;
}

void demand::add(const classad::ad& job) {
  classad::ad further = fresh_;
  if (!carve(further, job)) return;
  if (std::ranges::none_of(slots_, [&](classad::ad& slot) { return carve(slot, job); })) {
    slots_.push_back(std::move(further));
    ++wanted_;
  }
  std::erase_if(slots_, [](const classad::ad& slot) { return actors::resources_of(slot).cpus < 1; });
}

bool demand::carve(classad::ad& slot, const classad::ad& job) const {
  const auto portion = actors::share_for(job, slot, now_);
  if (!portion || !classad::matches(job, slot, now_)) return false;
  actors::set_resources(slot, actors::resources_of(slot) -= *portion);
  return true;
}

}  // namespace troupe::cli::glidein
