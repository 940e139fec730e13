#include "tests/simulator/capacity_check.hpp"

#include <algorithm>
#include <ranges>

#include "actors/manager/messages.hpp"

namespace troupe::testing::simulator {

void capacity_check::on_message(const actors::envelope& mail) {
  if (mail.content.get<actors::manager::roll_loaded>()) ++era_;
  if (const auto* granted = mail.content.get<actors::claims_granted>()) {
    for (const actors::grant& each : granted->grants) count(each.claim, true);
  }
  if (const auto* report = mail.content.get<actors::manager::member_report>()) {
    if (report->demand.complete && report->demand.number == 0) ++era_;
    for (const auto& claim : report->weighed) count(claim.id, false);
  }
}

void capacity_check::count(actors::claim_id claim, bool was_granted) {
  counted_.emplace(claim, counted_claim{era_, ++clock_, was_granted});
}

std::int64_t capacity_check::most_granted(
    const std::vector<std::pair<actors::claim_id, std::int64_t>>& running) const {
  std::int64_t most = 0;
  for (const auto& [newest, own] : running) {
    const auto first = counted_.lower_bound(newest);
    if (first == counted_.end() || first->first != newest || !first->second.was_granted) continue;
    const auto was_known = [grant = first->second](const auto& entry) {
      return entry.second.era == grant.era && entry.second.since <= grant.since;
    };
    std::int64_t in_use = 0;
    for (const auto& [claim, amount] : running) {
      const auto [from, to] = counted_.equal_range(claim);
      if (std::any_of(from, to, was_known)) in_use += amount;
    }
    most = std::max(most, in_use);
  }
  return most;
}

void capacity_check::on_started(const member& machine) {
  std::int64_t cpus = 0;
  std::int64_t memory_mib = 0;
  std::vector<std::pair<actors::claim_id, std::int64_t>> in_group;
  std::vector<std::pair<actors::claim_id, std::int64_t>> licensed;
  for (const auto& [id, job] : ledger_.jobs) {
    const classad::ad& ad = job.row.ad;
    if (!job.runs_on || actors::queue::runs_beside_server(ad)) continue;
    const std::int64_t own_cpus = ad.integer("RequestCpus").value();
    if (job.runs_on == &machine) {
      cpus += own_cpus;
      memory_mib += ad.integer("RequestMemory").value();
    }
    if (job.may_be_abandoned) continue;
    if (ad.string("AcctGroup") == capped_group) in_group.emplace_back(job.claim, own_cpus);
    if (ad.contains("ConcurrencyLimits")) licensed.emplace_back(job.claim, 1);
  }
  if (cpus > machine.cpus || memory_mib > machine.memory_mib)
    scene_.violate("resources", "the jobs on {} have {} CPUs and {} MiB", machine.name(), cpus, memory_mib);
  if (const std::int64_t used = most_granted(in_group); used > scene_.quota)
    scene_.violate("quota", "{} runs on {} CPUs, with a quota of {}", capped_group, used, scene_.quota);
  if (const std::int64_t used = most_granted(licensed); used > scene_.licences)
    scene_.violate("limit", "{} jobs run on {} licence(s)", used, scene_.licences);
}

}  // namespace troupe::testing::simulator
