#include "actors/manager/offer_book.hpp"

#include <algorithm>

#include "actors/protocol/attributes.hpp"
#include "actors/shares/cycle.hpp"

namespace troupe::actors::manager {

namespace {

resources size_of(const grant& claim) {
  return {claim.cpus, claim.memory_mib, claim.disk_kib};
}

}  // namespace

offer_book::news offer_book::update(const offer_changed& change, time_point now) {
  news found;
  if (!change.offer || !change.offer->contains(attr::name)) {
    if (const auto gone = machines_.extract(change.machine)) {
      for (const auto& [name, slot] : gone.mapped().slots) lose(slot, found.out_of_sight);
      found.matters = true;
    }
    return found;
  }
  entry& machine = machines_[change.machine];
  // A machine's expressions are in the parent ad, which stays the same from report to report.
  if (!machine.ad || !change.offer->parent() || machine.ad->parent() != change.offer->parent()) {
    learn_attributes(*change.offer);
    machine.preemptible = shares::may_preempt(*rules_, *change.offer);
  }
  const bool is_new = !std::exchange(machine.ad, change.offer);
  machine.heard = now;
  for (const claim_id claim : change.settled) machine.reserved.erase(claim);
  update_slots(machine, change, found);
  found.matters = is_new || machine.preemptible || resources_of(*change.offer).cpus > 0 ||
                  !found.ended.empty() || !found.out_of_sight.empty();
  return found;
}

void offer_book::learn_attributes(const classad::ad& machine) {
  const std::array policy{attr::requirements, attr::rank, attr::consumption_cpus, attr::consumption_memory,
                          attr::consumption_disk};
  std::vector<classad::name> merged;
  std::ranges::set_union(job_attributes_, classad::closure_of(machine, policy).target,
                         std::back_inserter(merged));
  job_attributes_ = std::move(merged);
}

void offer_book::update_slots(entry& machine, const offer_changed& change, news& found) {
  static const classad::name claim_of_slot{"TroupeClaim"};
  static const classad::name remote_owner{"RemoteOwner"};
  for (const std::string& name : change.slots_gone) {
    if (const auto gone = machine.slots.extract(name)) lose(gone.mapped(), found.ended);
  }
  std::map<std::string, carved_slot> unlisted;
  if (change.complete) unlisted.swap(machine.slots);
  for (const shared_ad& ad : change.slots) {
    const std::string name = ad->string(attr::name).value_or("");
    const carved_slot slot{static_cast<claim_id>(ad->integer(claim_of_slot).value_or(0)),
                           ad->string(remote_owner).value_or(""), ad};
    const auto before = (change.complete ? unlisted : machine.slots).extract(name);
    if (before && before.mapped().claim != slot.claim) lose(before.mapped(), found.out_of_sight);
    machine.reserved.erase(slot.claim);
    carved_[slot.submitter].insert(slot.claim);
    machine.slots[name] = slot;
  }
  for (const auto& [name, slot] : unlisted) lose(slot, found.out_of_sight);
}

void offer_book::lose(const carved_slot& slot, losses& lost) {
  lost[slot.submitter].push_back(slot.claim);
  std::set<claim_id>& claims = carved_[slot.submitter];
  claims.erase(slot.claim);
  if (claims.empty()) carved_.erase(slot.submitter);
}

std::vector<address> offer_book::silent_machines(time_point oldest) const {
  std::vector<address> silent;
  for (const auto& [where, machine] : machines_) {
    if (machine.heard < oldest) silent.push_back(where);
  }
  return silent;
}

void offer_book::reserve(const grant& granted, time_point now) {
  if (const auto found = machines_.find(granted.machine); found != machines_.end()) {
    found->second.reserved[granted.claim] = {size_of(granted), now + grant_timeout};
  }
}

void offer_book::withdraw(const grant& declined) {
  if (const auto found = machines_.find(declined.machine); found != machines_.end()) {
    found->second.reserved.erase(declined.claim);
  }
}

std::vector<shares::offer> offer_book::offers(time_point now) {
  std::vector<shares::offer> all;
  all.reserve(machines_.size());
  for (auto& [where, machine] : machines_) {
    shares::offer& listed = all.emplace_back(where, *machine.ad);
    std::erase_if(machine.reserved, [&](const auto& held) { return held.second.expires <= now; });
    if (!machine.reserved.empty()) {
      resources left = resources_of(*machine.ad);
      for (const auto& [claim, held] : machine.reserved) left -= held.share;
      set_resources(listed.ad, left);
    }
    if (!machine.preemptible) continue;
    for (const auto& [name, slot] : machine.slots) listed.claimed.push_back(slot.ad);
  }
  return all;
}

shares::held_claim offer_book::weigh(const grant& claim) const {
  const auto found = machines_.find(claim.machine);
  const resources size = size_of(claim);
  const double weight = rules_->weigh(found == machines_.end() ? classad::ad() : *found->second.ad, size);
  return {claim.claim, claim.machine, size, weight, claim.limits};
}

const std::set<claim_id>& offer_book::carved_for(const std::string& submitter) const {
  static const std::set<claim_id> none;
  const auto found = carved_.find(submitter);
  return found == carved_.end() ? none : found->second;
}

}  // namespace troupe::actors::manager
