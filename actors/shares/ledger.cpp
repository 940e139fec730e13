#include "actors/shares/internal/ledger.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <numeric>

#include "actors/shares/internal/effort_book.hpp"

namespace troupe::actors::shares {

namespace {

/// A group is owed, or owes, at most its allocation for this long.
constexpr double longest_memory_seconds = 3600;
constexpr std::int64_t turn_seconds = 60;

/// For weighing one submitter's requests, which no reserve pays for.
constexpr std::int64_t steps_to_weigh_all = 100'000;
constexpr std::int64_t steps_to_weigh_one_more = 100;

double size_of_pool(const policy& rules, const snapshot& pool) {
  if (pool.summary) return pool.summary->pool_size;
  double size = 0;
  for (const offer& each : pool.offers) size += rules.pool_weight(each.ad, pool.now);
  return size;
}

double credit_now(const snapshot& pool, const branch& group) {
  const auto found = pool.carried.credits.find(group.id);
  if (found == pool.carried.credits.end()) return 0;
  const auto elapsed = static_cast<double>(std::max<std::int64_t>(pool.now - pool.carried.time, 0));
  const double most = longest_memory_seconds * std::max({group.quota, group.usage, 1.0});
  return std::clamp(found->second.balance + found->second.per_second * elapsed, -most, most);
}

}  // namespace

ledger::ledger(const policy& rules, const snapshot& pool, bool every_group)
    : pool_size(size_of_pool(rules, pool)), party_of(pool.submitters.size()), rules_(rules) {
  enrol(pool);
  std::vector<group_id> homes;
  homes.reserve(parties.size());
  for (const party& each : parties) homes.push_back(rules.groups.place(each.who->name));
  std::vector<group_id> needed = homes;
  if (every_group) {
    needed.resize(rules.groups.size());
    std::iota(needed.begin(), needed.end(), root_group);
  }
  branches = branches_for(rules, std::move(needed), pool_size);
  for (std::size_t index = 0; index < parties.size(); ++index) {
    const auto home = std::ranges::lower_bound(branches, homes[index], {}, &branch::id);
    parties[index].branch = static_cast<std::size_t>(home - branches.begin());
  }
  for (std::size_t index = 0; index < pool.submitters.size(); ++index) {
    for (const auto& [cost, count] : pool.submitters[index].claims.costs()) {
      post({party_of[index], cost.first, cost.second}, static_cast<double>(count));
    }
  }
  for (branch& group : branches) group.credit = credit_now(pool, group);
  read_debts(pool);
  for (const auto& [name, place] : pool.carried.bookmarks) {
    const auto index = find_party(name);
    if (index && place < parties[*index].lines.size())
      parties[*index].searches = {.resumes_at = place, .next = place};
  }
}

void ledger::read_debts(const snapshot& pool) {
  for (const auto& [name, owed] : pool.carried.debts) {
    const auto index = find_party(name);
    if (!index) continue;
    party& debtor = parties[*index];
    debtor.has_just_yielded = debtor.usage < owed.usage - tolerance;
    // A turn is not renewed in the cycle that ends it, so one who always owes still gets a hold.
    if (!owed.yielded_at) {
      if (debtor.has_just_yielded) debtor.yielded_at = pool.now;
    } else if (std::abs(pool.now - *owed.yielded_at) < turn_seconds) {
      debtor.yielded_at = owed.yielded_at;
    }
  }
}

void ledger::enrol(const snapshot& pool) {
  std::vector<std::size_t> order(pool.submitters.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) {
    return std::tie(pool.submitters[index].name, pool.submitters[index].where);
  });
  parties.reserve(order.size());
  for (const std::size_t index : order) {
    const submitter& entry = pool.submitters[index];
    if (parties.empty() || parties.back().who->name != entry.name) {
      parties.push_back({.who = &entry});
      const auto served = pool.carried.last_served.find(entry.name);
      if (served != pool.carried.last_served.end()) parties.back().last_served = served->second;
    }
    party& joined = parties.back();
    party_of[index] = parties.size() - 1;
    joined.submitters.push_back(index);
    joined.stale_running += entry.stale_running;
    if (!entry.claims.empty() && joined.last_served == 0) joined.last_served = pool.carried.cycles + 1;
    classad::work_allowance estimates(steps_to_weigh_all);
    for (const job_request& request : entry.requests) {
      if (request.count <= 0) continue;
      estimates.extend(steps_to_weigh_one_more);
      const classad::work_allowance estimate(free_steps_of_a_look);
      joined.lines.push_back({index, &request, request.count, rules_.weigh_request(*request.ad, pool.now)});
    }
  }
}

const std::vector<ledger::draw>& ledger::draws_of(std::string_view limits) {
  if (const auto known = draws_.find(limits); known != draws_.end()) return known->second;
  std::vector<draw> draws;
  for (const limit_use& use : parse_limits(limits)) {
    draws.push_back(
        {&*accounts_.try_emplace(use.name, account{0, rules_.limit_of(use.name)}).first, use.amount});
  }
  return draws_.emplace(limits, std::move(draws)).first->second;
}

void ledger::post(const charge& taken, double times) {
  party& holder = parties[taken.party];
  const double weight = times * taken.weight;
  holder.usage += weight;
  branch& home = branches[holder.branch];
  home.usage += weight;
  home.heaviest = std::max(home.heaviest, taken.weight);
  for (std::size_t index = holder.branch;; index = branches[index].parent) {
    branches[index].subtree_usage += weight;
    if (index == 0) break;
  }
  if (taken.limits.empty()) return;
  for (const draw& each : draws_of(taken.limits)) each.from->second.used += times * each.amount;
}

caps ledger::caps_of(std::size_t party) const {
  return branches[parties[party].branch].rules->autoregroups ? caps::none : group_caps();
}

std::optional<blocker> ledger::find_blocker(const charge& wanted, caps binding, bool alone) {
  const party& asker = parties[wanted.party];
  if (const auto& ceiling = asker.who->ceiling;
      ceiling && (alone ? 0 : asker.usage) >= *ceiling - tolerance) {
    return blocker{obstacle::ceiling, wanted.party, {}, asker.usage, wanted.weight, *ceiling};
  }
  return find_cap_or_limit(wanted, binding, alone);
}

std::optional<blocker> ledger::find_cap_or_limit(const charge& wanted, caps binding, bool alone) {
  const auto unless_alone = [&](double used) { return alone ? 0 : used; };
  for (std::size_t index = parties[wanted.party].branch; index != 0 && binding != caps::none;
       index = branches[index].parent) {
    const branch& group = branches[index];
    const double used = binding == caps::own_group ? group.usage : group.subtree_usage;
    const double most = round_up(group.subtree_quota);
    if (!group.rules->accepts_surplus && unless_alone(used) + wanted.weight > most + tolerance) {
      return blocker{obstacle::quota, index, {}, used, wanted.weight, most};
    }
    if (binding == caps::own_group) break;
  }
  if (wanted.limits.empty()) return std::nullopt;
  for (const draw& each : draws_of(wanted.limits)) {
    const auto& [name, state] = *each.from;
    if (unless_alone(state.used) + each.amount > state.most + tolerance) {
      return blocker{obstacle::concurrency_limit, 0, name, state.used, each.amount, state.most};
    }
  }
  return std::nullopt;
}

std::optional<blocker> ledger::check(const charge& wanted, caps binding) {
  return find_blocker(wanted, binding, /*alone=*/false);
}

std::optional<blocker> ledger::check_alone(const charge& wanted) {
  return find_blocker(wanted, caps_of(wanted.party), /*alone=*/true);
}

bool ledger::relieves(const charge& ended, const blocker& obstruction) {
  if (obstruction.cause == obstacle::ceiling) return ended.party == obstruction.index;
  if (obstruction.cause == obstacle::quota) {
    const std::size_t home = parties[ended.party].branch;
    if (!rules_.strict_quotas) return home == obstruction.index;
    return rules_.groups.within(branches[home].id, branches[obstruction.index].id);
  }
  return std::ranges::any_of(draws_of(ended.limits),
                             [&](const draw& each) { return each.from->first == obstruction.limit; });
}

double ledger::headroom(std::size_t branch, caps binding) const {
  double room = std::numeric_limits<double>::infinity();
  for (; branch != 0 && binding == caps::whole_path; branch = branches[branch].parent) {
    if (branches[branch].rules->accepts_surplus) continue;
    room = std::min(room, round_up(branches[branch].subtree_quota) - branches[branch].subtree_usage);
  }
  return std::max(room, 0.0);
}

turn ledger::turn_of(std::size_t party, double usage) const {
  const submitter& who = *parties[party].who;
  const double level = rules_.ignores_priorities ? who.priority : (usage + 0.5) * who.priority;
  return {who.floor <= 0 || usage >= who.floor - tolerance, level, parties[party].last_served, party};
}

std::vector<group_report> ledger::allocate_and_report() {
  tally_demand([&](std::size_t party, const line& waiting, double) {
    return !check_alone({party, waiting.weight});
  });
  allocate(branches);
  std::vector<group_report> reports;
  reports.reserve(branches.size());
  for (const branch& each : branches) {
    reports.push_back({each.id, each.subtree_quota, each.quota, each.usage, each.allocation, each.usage});
  }
  for (const party& each : parties) {
    double& demand = reports[each.branch].demand;
    demand += each.stale_running;
    for (const line& waiting : each.lines) demand += static_cast<double>(waiting.left) * waiting.weight;
  }
  return reports;
}

std::optional<std::size_t> ledger::find_party(std::string_view name) const {
  const auto found = std::ranges::lower_bound(
      parties, name, {}, [](const party& each) -> std::string_view { return each.who->name; });
  if (found == parties.end() || found->who->name != name) return std::nullopt;
  return static_cast<std::size_t>(found - parties.begin());
}

}  // namespace troupe::actors::shares
