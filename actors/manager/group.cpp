#include "actors/manager/group.hpp"

#include <algorithm>

namespace troupe::actors::manager {

bool group::receive(const message& content) {
  return dispatch(content, this, &group::on_report, &group::on_poll, &group::on_award);
}

void group::on_report(claimant& report) {
  member& submitter = members_[report.submitter];
  submitter.demand = std::move(report.demand);
  submitter.heard = now();
  auto& unseen = submitter.unseen;
  const auto seen = std::ranges::find(unseen, submitter.demand.last_grant,
                                      [](const sent_grants& each) { return each.sent.id; });
  if (seen != unseen.end()) unseen.erase(unseen.begin(), seen + 1);
  if (submitter.demand.requests.empty() && submitter.demand.claimed_cpus == 0)
    members_.erase(report.submitter);
}

void group::on_poll(const poll_group&) {
  std::erase_if(members_,
                [&](const auto& entry) { return entry.second.heard + 3 * report_interval < now(); });
  group_demand total;
  for (auto& [where, submitter] : members_) {
    std::erase_if(submitter.unseen, [&](const sent_grants& each) { return each.expires <= now(); });
    if (!submitter.demand.requests.empty()) total.claimants.push_back({where, remaining_demand(submitter)});
  }
  answer(asker(), std::move(total));
}

void group::on_award(award& awarded) {
  const claims_granted granted{world().random(), std::move(awarded.grants)};
  if (const auto found = members_.find(awarded.submitter); found != members_.end()) {
    found->second.unseen.push_back({granted, now() + grant_timeout});
  }
  send(awarded.submitter, granted);
}

submitter_demand group::remaining_demand(const member& submitter) {
  submitter_demand left = submitter.demand;
  std::map<std::uint64_t, std::int64_t> granted;
  for (const sent_grants& batch : submitter.unseen) {
    for (const grant& each : batch.sent.grants) {
      ++granted[each.request];
      left.claimed_cpus += each.cpus;
    }
  }
  for (job_request& request : left.requests) {
    const auto found = granted.find(request.id);
    if (found == granted.end()) continue;
    const std::int64_t served = std::min(request.count, found->second);
    request.count -= served;
    found->second -= served;
  }
  return left;
}

}  // namespace troupe::actors::manager
