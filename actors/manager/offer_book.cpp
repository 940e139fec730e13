#include "actors/manager/offer_book.hpp"

#include <algorithm>

#include "actors/protocol/attributes.hpp"
#include "actors/shares/cycle.hpp"
#include "actors/shares/limits.hpp"

namespace troupe::actors::manager {

namespace {

resources size_of(const grant& claim) {
  return {claim.cpus, claim.memory_mib, claim.disk_kib, claim.named};
}

}  // namespace

offer_book::news offer_book::update(const offer_changed& change, time_point now) {
  news found;
  expire(now);
  if (!change.offer || !change.offer->contains(attr::name)) {
    if (const auto gone = machines_.extract(change.machine)) {
      for (const auto& [name, slot] : gone.mapped().slots) lose(slot, found.out_of_sight);
      changed_.erase(change.machine);
      found.matters = roster_changed_ = true;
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
  roster_changed_ |= is_new;
  changed_.insert(change.machine);
  for (const claim_id claim : change.settled) release(machine, claim);
  update_slots(machine, change, found);
  found.matters = is_new || machine.preemptible ||
                  resources_of(*change.offer).cpus > machine.all_reserved.cpus || !found.ended.empty() ||
                  !found.out_of_sight.empty();
  return found;
}

void offer_book::learn_attributes(const classad::ad& machine) {
  const std::array policy{attr::requirements, attr::rank, attr::consumption_cpus, attr::consumption_memory,
                          attr::consumption_disk};
  std::vector<classad::name> read = classad::closure_of(machine, policy).target;
  for (const std::string& resource : named_resources_of(machine))
    read.insert(read.end(), {"Request" + resource, "Require" + resource});
  std::ranges::sort(read);
  read.erase(std::unique(read.begin(), read.end()), read.end());
  std::vector<classad::name> merged;
  std::ranges::set_union(job_attributes_, read, std::back_inserter(merged));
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
    std::string name = ad->string(attr::name).value_or("");
    carved_slot slot{static_cast<claim_id>(ad->integer(claim_of_slot).value_or(0)),
                     ad->string(remote_owner).value_or(""), ad};
    const auto before = (change.complete ? unlisted : machine.slots).extract(name);
    const bool stays = before && before.mapped().claim == slot.claim;
    if (before && !stays) lose(before.mapped(), found.out_of_sight);
    release(machine, slot.claim);
    if (change.complete && !stays) {
      const resources size = resources_of(*ad);
      found.sighted[slot.submitter].push_back({slot.claim, change.machine, size,
                                               rules_->weigh(*machine.ad, size),
                                               shares::limits_on(*ad, {}, /*now=*/0)});
    }
    if (!stays || before.mapped().submitter != slot.submitter) carved_[slot.submitter].insert(slot.claim);
    machine.slots[std::move(name)] = std::move(slot);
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
  const auto found = machines_.find(granted.machine);
  if (found == machines_.end() || !found->second.reserved.emplace(granted.claim, size_of(granted)).second)
    return;
  found->second.all_reserved += size_of(granted);
  expiries_.push_back({now + grant_timeout, granted.machine, granted.claim});
  changed_.insert(granted.machine);
}

void offer_book::withdraw(const grant& declined) {
  release(declined.machine, declined.claim);
}

bool offer_book::release(entry& machine, claim_id claim) {
  const auto held = machine.reserved.extract(claim);
  if (held) machine.all_reserved -= held.mapped();
  return !held.empty();
}

void offer_book::release(const address& machine, claim_id claim) {
  const auto found = machines_.find(machine);
  if (found != machines_.end() && release(found->second, claim)) changed_.insert(machine);
}

void offer_book::expire(time_point now) {
  for (; !expiries_.empty() && expiries_.front().when <= now; expiries_.pop_front())
    release(expiries_.front().machine, expiries_.front().claim);
}

std::size_t offer_book::list(shares::snapshot& pool, time_point now) {
  expire(now);
  const std::set<address> changed = std::exchange(changed_, {});
  const bool all = std::exchange(roster_changed_, false);
  bool resized = all;
  if (all) {
    pool.offers.clear();
    pool.summary.emplace();
    for (auto& [where, machine] : machines_) {
      machine.listed_at = pool.offers.size();
      pool.offers.push_back({where});
      relist(machine, pool);
    }
  } else {
    for (const address& where : changed) {
      entry& machine = machines_.at(where);
      const double before = machine.weight;
      relist(machine, pool);
      resized |= machine.weight != before;
    }
  }
  if (resized) {
    pool.summary->pool_size = 0;
    for (const auto& [where, machine] : machines_) pool.summary->pool_size += machine.weight;
  }
  return all ? machines_.size() : changed.size();
}

void offer_book::relist(entry& machine, shares::snapshot& pool) const {
  shares::offer& listed = pool.offers[machine.listed_at];
  shares::offer_summary& summary = *pool.summary;
  listed.ad = *machine.ad;
  resources left = resources_of(listed.ad);
  if (!machine.reserved.empty()) set_resources(listed.ad, left -= machine.all_reserved);
  machine.weight = rules_->pool_weight(listed.ad, pool.now);
  if (left.cpus > 0) {
    summary.with_room.insert(machine.listed_at);
  } else {
    summary.with_room.erase(machine.listed_at);
  }
  summary.preemptible -= listed.claimed.empty() ? 0 : 1;
  listed.claimed.clear();
  if (!machine.preemptible) return;
  for (const auto& [name, slot] : machine.slots) listed.claimed.push_back(slot.ad);
  summary.preemptible += listed.claimed.empty() ? 0 : 1;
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
