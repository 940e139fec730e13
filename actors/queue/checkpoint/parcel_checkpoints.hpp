#pragma once

#include <map>

#include "actors/protocol/resources.hpp"
#include "actors/protocol/server_messages.hpp"
#include "actors/queue/checkpoint/checkpoints.hpp"

namespace troupe::actors::queue {

/// The names of the checkpoints of the jobs that have one, by each job's place in the parcel.
inline std::map<std::size_t, std::string> checkpoints_in(const job_parcel& parcel) {
  const shared_ad common = share(parcel.cluster_ad);
  std::map<std::size_t, std::string> names;
  for (std::size_t place = 0; place < parcel.jobs.size(); ++place) {
    if (!parcel.jobs[place].find_own(checkpoint_name_attribute)) continue;
    classad::ad job = parcel.jobs[place];
    job.set_parent(common);
    if (std::string name = checkpoint_of(job); !name.empty()) names.emplace(place, std::move(name));
  }
  return names;
}

}  // namespace troupe::actors::queue
