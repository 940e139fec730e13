#include "actors/manager/offer_book.hpp"

#include <algorithm>

#include "actors/protocol/attributes.hpp"

namespace troupe::actors::manager {

void offer_book::update(const offer_changed& change) {
  if (!change.offer || !change.offer->contains(attr::name)) {
    machines_.erase(change.machine);
    return;
  }
  entry& machine = machines_[change.machine];
  // A machine's expressions are in the parent ad, which stays the same from report to report.
  if (!machine.ad || !change.offer->parent() || machine.ad->parent() != change.offer->parent()) {
    const std::array policy{attr::requirements, attr::rank, attr::consumption_cpus, attr::consumption_memory,
                            attr::consumption_disk};
    std::vector<classad::name> merged;
    std::ranges::set_union(job_attributes_, classad::closure_of(*change.offer, policy).target,
                           std::back_inserter(merged));
    job_attributes_ = std::move(merged);
  }
  machine.ad = change.offer;
  for (const claim_id claim : change.settled) machine.reserved.erase(claim);
}

void offer_book::reserve(const grant& granted, const resources& share, time_point now) {
  machines_.at(granted.machine).reserved[granted.claim] = {share, now + grant_timeout};
}

void offer_book::withdraw(const grant& declined) {
  if (const auto found = machines_.find(declined.machine); found != machines_.end()) {
    found->second.reserved.erase(declined.claim);
  }
}

std::vector<offer> offer_book::open_offers(time_point now) {
  std::vector<offer> open;
  for (auto& [where, machine] : machines_) {
    std::erase_if(machine.reserved, [&](const auto& held) { return held.second.expires <= now; });
    resources left = resources_of(*machine.ad);
    for (const auto& [claim, held] : machine.reserved) left -= held.share;
    if (left.cpus < 1) continue;
    open.push_back({where, *machine.ad});
    if (!machine.reserved.empty()) set_resources(open.back().ad, left);
  }
  return open;
}

}  // namespace troupe::actors::manager
