#include "actors/shares/internal/negotiation.hpp"

#include <algorithm>

namespace troupe::actors::shares {

negotiation::negotiation(const policy& in_force, const snapshot& given, bool logs)
    : rules(in_force), pool(given), with_log(logs), books(rules, pool, logs), sale(rules, pool) {
  result.pool_size = books.pool_size;
  result.carried.time = pool.now;
  result.carried.cycles = pool.carried.cycles + 1;
}

void negotiation::grant(std::size_t party, line& served, const candidate& chosen) {
  const fit& terms = chosen.terms;
  result.matches.push_back({served.submitter, served.request->id, sale.stalls()[chosen.stall].offer,
                            terms.share, terms.weight, terms.limits});
  books.add({party, terms.weight, terms.limits});
  books.parties[party].last_served = result.carried.cycles;
  --served.left;
  if (listed_) list({std::nullopt, served.submitter, party, chosen.stall, terms});
  sale.carve(chosen.stall, terms.share);
}

void negotiation::place_hold(std::size_t party, line& served, std::size_t stall, const fit& terms,
                             std::vector<std::string> yielding) {
  books.add({party, terms.weight, terms.limits});
  sale.carve(stall, terms.share);
  --served.left;
  served.has_hold = true;
  result.carried.holds.push_back({books.parties[party].who->name, served.request->id,
                                  pool.offers[sale.stalls()[stall].offer].machine, std::move(yielding)});
}

std::vector<stake>& negotiation::stakes() {
  if (std::exchange(listed_, true)) return stakes_;
  by_stall_.resize(sale.stalls().size());
  by_party_.resize(books.parties.size());
  std::vector<std::pair<const held_claim*, std::size_t>> claims;
  for (std::size_t index = 0; index < pool.submitters.size(); ++index) {
    for (const held_claim& claim : pool.submitters[index].claims) claims.emplace_back(&claim, index);
  }
  std::ranges::sort(claims, {}, [](const auto& each) { return each.first->id; });
  stakes_.reserve(claims.size() + result.matches.size());
  for (const auto& [claim, holder] : claims) {
    list({.claim = claim->id,
          .submitter = holder,
          .party = books.party_of[holder],
          .stall = sale.find_stall(claim->machine),
          .terms = {claim->size, claim->weight, claim->limits},
          .evicted = std::ranges::binary_search(pool.carried.evicted, claim->id)});
  }
  for (const match& each : result.matches) {
    list({std::nullopt,
          each.submitter,
          books.party_of[each.submitter],
          sale.find_stall(pool.offers[each.offer].machine),
          {each.share, each.weight, each.limits}});
  }
  return stakes_;
}

void negotiation::list(stake held) {
  if (held.stall) by_stall_[*held.stall].push_back(stakes_.size());
  by_party_[held.party].push_back(stakes_.size());
  stakes_.push_back(std::move(held));
}

const std::vector<std::size_t>& negotiation::stakes_on(std::size_t stall) {
  stakes();
  return by_stall_[stall];
}

const std::vector<std::size_t>& negotiation::stakes_of(std::size_t party) {
  stakes();
  return by_party_[party];
}

void negotiation::recall(stake& held) {
  if (!std::exchange(held.recalled, true) && held.claim)
    result.recalls.push_back({held.submitter, *held.claim});
}

}  // namespace troupe::actors::shares
