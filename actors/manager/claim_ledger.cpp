#include "actors/manager/claim_ledger.hpp"

#include <algorithm>

namespace troupe::actors::manager {

void claim_ledger::grant(const address& holder, const std::string& name, const shares::held_claim& claim) {
  enter(holder, name, claim);
}

void claim_ledger::confirm(const address& holder, const std::string& name, const shares::held_claim& claim) {
  // After a restart, an edited job brings its claim to another submitter.
  if (const auto known = holders_.find(claim.id); known != holders_.end() && known->second != holder) {
    erase(address(known->second), claim.id);
  }
  enter(holder, name, claim).told = state::confirmed;
}

void claim_ledger::adopt(const address& stand_in, const std::string& name, const shares::held_claim& claim) {
  if (!holders_.contains(claim.id)) enter(stand_in, name, claim).told = state::disowned;
}

void claim_ledger::disown(const address& holder, claim_id claim, std::span<const claim_id> still_carved) {
  entry* found = find(holder, claim);
  if (!found) return;
  if (found->ended || !std::ranges::binary_search(still_carved, claim)) return erase(holder, claim);
  found->told = state::disowned;
}

void claim_ledger::void_grant(const address& holder, claim_id claim, std::span<const claim_id> still_carved) {
  const entry* found = find(holder, claim);
  if (found && found->told == state::granted) disown(holder, claim, still_carved);
}

void claim_ledger::disown_others(const address& holder, const std::set<claim_id>& kept,
                                 std::span<const claim_id> still_carved) {
  if (!holds_any(holder)) return;
  std::vector<claim_id> others;
  for (const auto& [id, claim] : held_.at(holder).claims) {
    if (claim.told != state::granted && !kept.contains(id)) others.push_back(id);
  }
  for (const claim_id id : others) disown(holder, id, still_carved);
}

void claim_ledger::vanish(claim_id claim, bool ended) {
  const auto known = holders_.find(claim);
  if (known == holders_.end()) return;
  const address holder = known->second;
  entry& found = *find(holder, claim);
  if (found.told == state::disowned) return erase(holder, claim);
  if (!ended || std::exchange(found.ended, true)) return;
  holding& held = held_.at(holder);
  held.ended.insert(claim);
  stop_counting(held, found);
}

double claim_ledger::stale_running(const address& holder) const {
  double weight = 0;
  if (!holds_any(holder)) return weight;
  const holding& held = held_.at(holder);
  for (const claim_id id : held.ended) {
    if (const entry& claim = held.claims.at(id); claim.told == state::confirmed) weight += claim.terms.weight;
  }
  return weight;
}

claim_changes claim_ledger::take_claim_changes(const address& holder) {
  if (!holds_any(holder)) return {};
  holding& held = held_.at(holder);
  claim_changes changes{std::exchange(held.afresh, false), std::exchange(held.removed, {})};
  changes.added.reserve(held.added.size());
  for (const claim_id id : std::exchange(held.added, {})) changes.added.push_back(held.claims.at(id).terms);
  return changes;
}

std::vector<usage_changed> claim_ledger::take_changes() {
  std::vector<usage_changed> changes;
  for (const std::string& name : std::exchange(changed_, {})) {
    changes.push_back(usage_.at(name));
    if (changes.back().claims == 0) usage_.erase(name);
  }
  return changes;
}

claim_ledger::entry& claim_ledger::enter(const address& holder, const std::string& name,
                                         const shares::held_claim& claim) {
  if (entry* known = find(holder, claim.id)) return *known;
  holders_[claim.id] = holder;
  holding& held = held_[holder];
  entry& added = held.claims[claim.id] = {claim, name};
  held.added.insert(claim.id);
  charge(added, 1);
  return added;
}

claim_ledger::entry* claim_ledger::find(const address& holder, claim_id claim) {
  const auto held = held_.find(holder);
  if (held == held_.end()) return nullptr;
  const auto found = held->second.claims.find(claim);
  return found == held->second.claims.end() ? nullptr : &found->second;
}

void claim_ledger::erase(const address& holder, claim_id claim) {
  holding& held = held_.at(holder);
  if (held.ended.erase(claim) == 0) stop_counting(held, held.claims.at(claim));
  held.claims.erase(claim);
  holders_.erase(claim);
  if (held.claims.empty()) held_.erase(holder);
}

void claim_ledger::stop_counting(holding& held, const entry& claim) {
  charge(claim, -1);
  if (held.added.erase(claim.terms.id) == 0) held.removed.push_back(claim.terms);
}

void claim_ledger::charge(const entry& claim, int sign) {
  usage_changed& used = usage_[claim.name];
  used.name = claim.name;
  used.claims += sign;
  used.weight = used.claims == 0 ? 0 : used.weight + sign * claim.terms.weight;
  changed_.insert(claim.name);
}

}  // namespace troupe::actors::manager
