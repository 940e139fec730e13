#include "actors/queue/server/machine_watch.hpp"

namespace troupe::actors::queue {

void machine_watch::started(job_id job, const address& machine) {
  const auto [entry, is_new] = clusters_.try_emplace(job.cluster);
  if (is_new) entry->second.first = machine;
  entry->second.several |= entry->second.first != machine;
}

void machine_watch::failed(job_id job, const address& machine) {
  auto& failures = streaks_[machine].failures;
  if (failures.size() < most_failures) ++failures[job];
}

std::vector<machine_watch::verdict> machine_watch::succeeded(job_id job, const address& machine,
                                                             time_point now) {
  streaks_.erase(machine);
  std::vector<verdict> broken;
  for (auto entry = streaks_.begin(); entry != streaks_.end();) {
    streak& record = entry->second;
    if (record.failures.erase(job) == 0 || ++record.witnesses < witnesses_needed) {
      ++entry;
      continue;
    }
    aside_until_[entry->first] = now + time_aside;
    broken.push_back({entry->first, std::move(record.failures)});
    entry = streaks_.erase(entry);
  }
  return broken;
}

bool machine_watch::is_aside(const address& machine, time_point now) const {
  const auto found = aside_until_.find(machine);
  return found != aside_until_.end() && now < found->second;
}

bool machine_watch::has_choice(int cluster) const {
  const auto found = clusters_.find(cluster);
  return found != clusters_.end() && found->second.several;
}

}  // namespace troupe::actors::queue
