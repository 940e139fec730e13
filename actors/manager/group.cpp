#include "actors/manager/group.hpp"

#include <algorithm>

#include "actors/protocol/demand.hpp"

namespace troupe::actors::manager {

bool group::receive(const message& content) {
  return dispatch(content, this, &group::on_report, &group::on_poll, &group::on_awards, &group::on_vanished,
                  &group::on_found);
}

void group::on_report(member_report& report) {
  const address& from = report.submitter;
  submitter_demand& demand = report.demand;
  member& submitter = members_[from];
  submitter.name = std::move(demand.name);
  submitter.requests = std::move(demand.requests);
  std::ranges::sort(demand.attributes);
  if (std::exchange(submitter.attributes, demand.attributes) != demand.attributes) {
    submitter.asked_to_widen = false;
  }

  std::set<claim_id> listed;
  for (const shares::held_claim& claim : report.weighed) {
    claims_.confirm(from, submitter.name, claim);
    listed.insert(claim.id);
  }
  for (const claim_id claim : demand.closed) claims_.disown(from, claim, report.still_carved);
  settle_grants(from, submitter, demand.last_grant, report.still_carved);
  if (demand.complete) {
    claims_.disown_others(from, listed, report.still_carved);
    if (!submitter.recalls.empty()) send(from, claims_recalled{submitter.recalls});  // It may have been lost.
  }
  ++handled_;
  report_status(/*changed=*/true);
}

/// Messages keep their order, so a grant that is older than one which arrived will never arrive.
void group::settle_grants(const address& from, member& submitter, std::uint64_t last_seen,
                          std::span<const claim_id> still_carved) {
  auto& unseen = submitter.unseen;
  const auto seen =
      std::ranges::find(unseen, last_seen, [](const sent_grants& each) { return each.sent.id; });
  if (seen == unseen.end()) return;
  for (const sent_grants& batch : std::span(unseen.begin(), seen + 1)) {
    for (const grant& each : batch.sent.grants) {
      claims_.void_grant(from, each.claim, still_carved);
      if (--submitter.granted[each.request] == 0) submitter.granted.erase(each.request);
    }
  }
  unseen.erase(unseen.begin(), seen + 1);
}

void group::on_vanished(const slots_vanished& slots) {
  for (const claim_id claim : slots.claims) claims_.vanish(claim, slots.ended);
  ++handled_;
  report_status(/*changed=*/false);  // The machine's report has asked for a cycle already.
}

void group::on_found(const slots_found& slots) {
  // A slot does not say which server holds it, so a member on no node does until that one reports.
  const address stand_in{"", slots.submitter};
  members_[stand_in].name = slots.submitter;
  for (const shares::held_claim& claim : slots.claims) claims_.adopt(stand_in, slots.submitter, claim);
  ++handled_;
  report_status(/*changed=*/false);
}

void group::on_poll(const poll_group& poll) {
  group_demand total{id_};
  for (auto& [where, submitter] : members_) {
    shares::submitter& described = total.submitters.emplace_back(where, submitter.name);
    described.stale_running = claims_.stale_running(where);
    total.claims.push_back(claims_.take_claim_changes(where));
    // A request that lacks an attribute which matching reads may stand for jobs that should be told apart.
    if (std::ranges::includes(submitter.attributes, poll.attributes)) {
      described.requests = unserved(submitter.requests, submitter.granted);
    } else if (!submitter.requests.empty()) {
      send(where, widen_requests{poll.attributes});
      if (!std::exchange(submitter.asked_to_widen, true)) total.regrouping.push_back(where);
    }
  }
  answer(asker(), std::move(total));
}

void group::on_awards(group_awards& decided) {
  for (auto& [where, given] : decided.awards) {
    if (given.grants.empty()) continue;
    member& submitter = members_.try_emplace(where, given.name).first->second;
    for (const shares::held_claim& claim : given.weighed) claims_.grant(where, submitter.name, claim);
    send_grants(where, submitter, std::move(given.grants));
  }
  for (auto& [where, submitter] : members_) {
    std::vector<claim_id>& recalls = decided.awards[where].recalls;
    std::ranges::sort(recalls);
    if (std::exchange(submitter.recalls, recalls) != recalls) send(where, claims_recalled{recalls});
  }
  ++handled_;
  report_status(/*changed=*/false);
}

void group::send_grants(const address& to, member& submitter, std::vector<grant> grants) {
  for (const grant& each : grants) ++submitter.granted[each.request];
  submitter.unseen.push_back({{world().random(), std::move(grants)}, now()});
  send(to, submitter.unseen.back().sent);
  world().wake_at(now() + grant_timeout);
}

/// An unanswered grant may be in use, so it counts until its submitter denies it or is given up for dead.
void group::wake() {
  bool gave_up = false;
  for (auto& [where, submitter] : members_) {
    if (submitter.unseen.empty()) continue;
    const time_point ask_at = submitter.unseen.back().when + grant_timeout;
    if (now() >= submitter.unseen.front().when + 3 * report_interval) {
      settle_grants(where, submitter, submitter.unseen.back().sent.id, {});
      submitter.requests.clear();
      gave_up = true;
    } else if (now() >= ask_at) {
      send_grants(where, submitter, {});
    } else {
      world().wake_at(ask_at);
    }
  }
  if (gave_up) report_status(/*changed=*/true);
}

void group::report_status(bool changed) {
  for (usage_changed& change : claims_.take_changes()) send(local(names::accountant), std::move(change));
  std::erase_if(members_, [&](const auto& entry) {
    return entry.second.requests.empty() && entry.second.unseen.empty() && !claims_.holds_any(entry.first);
  });
  send(local(names::negotiator), group_status{id_, handled_, !members_.empty(), changed});
}

}  // namespace troupe::actors::manager
