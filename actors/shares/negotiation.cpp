#include "actors/shares/internal/negotiation.hpp"

#include <algorithm>

namespace troupe::actors::shares {

namespace {

/// Past this many machines, one pass over all claims is cheaper than asking every submitter about each.
constexpr std::size_t most_stalls_listed_singly = 32;

}  // namespace

negotiation::negotiation(const policy& in_force, const snapshot& given, bool logs)
    : rules(in_force), pool(given), with_log(logs), books(rules, pool, logs), sale(rules, pool) {
  result.pool_size = books.pool_size;
  result.carried.time = pool.now;
  result.carried.cycles = pool.carried.cycles + 1;
}

void negotiation::grant(std::size_t party, line& served, const candidate& chosen) {
  const fit& terms = chosen.terms;
  result.matches.push_back({served.submitter, served.request->id, sale.offer_of(chosen.stall), terms.share,
                            terms.weight, terms.limits});
  books.add({party, terms.weight, terms.limits});
  books.parties[party].last_served = result.carried.cycles;
  --served.left;
  stake& made = matched_.emplace_back(stake{std::nullopt, served.submitter, party, chosen.stall, terms});
  for (stake_list* list : {&all_, &by_stall_[chosen.stall], &by_party_[party]})
    list->members.push_back(&made);
  sale.carve(chosen.stall, terms.share);
}

void negotiation::place_hold(std::size_t party, line& served, std::size_t stall, const fit& terms,
                             std::vector<std::string> yielding) {
  books.add({party, terms.weight, terms.limits});
  books.parties[party].awaited += terms.weight;
  sale.carve(stall, terms.share);
  --served.left;
  served.has_hold = true;
  result.carried.holds.push_back({books.parties[party].who->name, served.request->id,
                                  pool.offers[sale.offer_of(stall)].machine, std::move(yielding)});
}

void negotiation::stake_list::add_claims(std::vector<stake*> claims) {
  if (std::exchange(has_claims, true)) return;
  std::ranges::stable_sort(claims, {}, [](const stake* each) { return *each->claim; });
  members.insert(members.begin(), claims.begin(), claims.end());
}

stake& negotiation::stake_for(std::size_t submitter, const held_claim& claim) {
  const auto [entry, is_new] = claimed_.try_emplace(&claim);
  if (!is_new) return entry->second;
  ++result.work.claims_visited;
  if (!last_machine_.first || *last_machine_.first != claim.machine)
    last_machine_ = {&claim.machine, sale.find_stall(claim.machine)};
  return entry->second = {.claim = claim.id,
                          .submitter = submitter,
                          .party = books.party_of[submitter],
                          .stall = last_machine_.second,
                          .terms = {claim.size, claim.weight, claim.limits},
                          .evicted = std::ranges::binary_search(pool.carried.evicted, claim.id)};
}

const std::vector<stake*>& negotiation::stakes() {
  if (all_.has_claims) return all_.members;
  std::vector<stake*> claims;
  std::unordered_map<std::size_t, std::vector<stake*>> on_stall;
  for (std::size_t holder = 0; holder < pool.submitters.size(); ++holder) {
    for (const held_claim& claim : pool.submitters[holder].claims) {
      stake* held = claims.emplace_back(&stake_for(holder, claim));
      if (held->stall) on_stall[*held->stall].push_back(held);
    }
  }
  for (auto& [stall, there] : on_stall) by_stall_[stall].add_claims(std::move(there));
  all_.add_claims(std::move(claims));
  return all_.members;
}

const std::vector<stake*>& negotiation::stakes_on(std::size_t stall) {
  stake_list& list = by_stall_[stall];
  if (!list.has_claims && ++stalls_listed_ > most_stalls_listed_singly) stakes();
  if (list.has_claims || all_.has_claims) return list.members;
  const address& machine = pool.offers[sale.offer_of(stall)].machine;
  std::vector<stake*> claims;
  for (std::size_t holder = 0; holder < pool.submitters.size(); ++holder) {
    const claim_set& held = pool.submitters[holder].claims;
    for (auto claim = held.from(machine); claim != held.end() && claim->machine == machine; ++claim)
      claims.push_back(&stake_for(holder, *claim));
  }
  list.add_claims(std::move(claims));
  return list.members;
}

const std::vector<stake*>& negotiation::stakes_of(std::size_t party) {
  stake_list& list = by_party_[party];
  if (list.has_claims) return list.members;
  std::vector<stake*> claims;
  for (const std::size_t holder : books.parties[party].submitters) {
    for (const held_claim& claim : pool.submitters[holder].claims)
      claims.push_back(&stake_for(holder, claim));
  }
  list.add_claims(std::move(claims));
  return list.members;
}

bool negotiation::any_stake_of(std::size_t party, const std::function<bool(const stake&)>& passes) {
  const stake_list& list = by_party_[party];
  if (std::ranges::any_of(list.members, [&](const stake* each) { return passes(*each); })) return true;
  return !list.has_claims && std::ranges::any_of(books.parties[party].submitters, [&](std::size_t holder) {
    return std::ranges::any_of(pool.submitters[holder].claims,
                               [&](const held_claim& claim) { return passes(stake_for(holder, claim)); });
  });
}

void negotiation::recall(stake& held) {
  if (!std::exchange(held.recalled, true) && held.claim)
    result.recalls.push_back({held.submitter, *held.claim});
}

}  // namespace troupe::actors::shares
