#include "actors/shares/cycle.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/shares/internal/negotiation.hpp"

namespace troupe::actors::shares {

namespace {

/// Settles what stops each request that is left, while the ledger is still the true one.
void name_obstacles(negotiation& cycle) {
  const classad::ad any_machine;
  for (std::size_t party = 0; party < cycle.books.parties.size(); ++party) {
    for (line& each : cycle.books.parties[party].lines) {
      if (each.left <= 0 || each.stopped_by.value_or(obstacle::no_room) != obstacle::no_room) continue;
      std::string limits;
      const classad::ad& job = *each.request->ad;
      if (job.contains(concurrency_limits) && cycle.sale.efforts().may_search(job)) {
        const effort_book::look paid(cycle.sale.efforts(), job, 1, effort_book::look::kind::search);
        limits = limits_on(job, any_machine, cycle.pool.now);
      }
      const auto blocked = cycle.books.check({party, each.weight, limits});
      each.stopped_by = blocked ? blocked->cause : obstacle::no_room;
    }
  }
}

/// The rounds cut the demand of a group that found the pool full. What it is owed depends on the jobs that
/// could run if there were room.
void allocate_what_is_owed(negotiation& cycle) {
  ledger& books = cycle.books;
  books.tally_demand([&](std::size_t party, const line& waiting, double so_far) {
    if (so_far >= books.pool_size) return true;  // More demand than that is not worth judging.
    const fit* terms = cycle.sale.ever_fits(*waiting.request);
    return terms && !books.check_alone({party, terms->weight, terms->limits});
  });
  allocate(books.branches);
}

std::vector<std::size_t> waiters_in_order(const ledger& books) {
  std::vector<std::pair<double, turn>> keyed;
  for (std::size_t index = 0; index < books.parties.size(); ++index) {
    const party& each = books.parties[index];
    if (std::ranges::none_of(each.lines, [](const line& waiting) { return waiting.left > 0; })) continue;
    const branch& group = books.branches[each.branch];
    keyed.emplace_back(group.usage / std::max(group.allocation, tolerance), books.turn_of(index, each.usage));
  }
  std::ranges::sort(keyed);
  std::vector<std::size_t> waiters;
  waiters.reserve(keyed.size());
  for (const auto& [served, place] : keyed) waiters.push_back(std::get<3>(place));
  return waiters;
}

void close_books(negotiation& cycle) {
  const ledger& books = cycle.books;
  outcome& result = cycle.result;
  for (const match& each : result.matches) {
    result.groups[books.parties[books.party_of[each.submitter]].branch].usage += each.weight;
  }
  std::vector<bool> needed(books.branches.size());
  for (std::size_t index = books.branches.size(); index-- > 0;) {
    const branch& group = books.branches[index];
    const group_report& report = result.groups[index];
    if (report.demand > 0 || needed[index]) needed[index] = needed[group.parent] = true;
    if (report.demand > 0 && cycle.rules.groups.size() > 1) {
      group_credit& credit = result.carried.credits[group.id];
      credit.balance = group.credit;
      credit.per_second = group.exact_allocation - report.usage;
    }
  }
  std::vector<group_report> busy;
  for (std::size_t index = 0; index < needed.size(); ++index) {
    if (needed[index]) busy.push_back(result.groups[index]);
  }
  result.groups = std::move(busy);

  for (const party& each : books.parties) {
    if (each.last_served > 0) {
      result.carried.last_served.emplace_hint(result.carried.last_served.end(), each.who->name,
                                              each.last_served);
    }
    if (each.searches.next > 0) result.carried.bookmarks[each.who->name] = each.searches.next;
    if (each.owes || each.yielded_at)
      result.carried.debts[each.who->name] = {each.owes ? each.usage - each.awaited : 0, each.yielded_at};
    for (const line& waiting : each.lines) {
      if (waiting.left <= 0 && !waiting.has_hold) continue;
      const obstacle cause =
          waiting.has_hold ? obstacle::room_held : waiting.stopped_by.value_or(obstacle::no_room);
      result.waiting.push_back({waiting.submitter, waiting.request->id, cause});
    }
  }
  std::ranges::sort(result.recalls, {}, &recall::claim);
  const auto repeated = std::ranges::unique(result.recalls, {}, &recall::claim);
  result.recalls.erase(repeated.begin(), repeated.end());
  result.carried.efforts = cycle.sale.efforts().spent();
  std::ranges::copy(cycle.sale.efforts().complaints(), std::back_inserter(result.log));
  result.work.groups_visited = books.branches.size();
  result.work.judgements = cycle.sale.judgements();
  result.work.machines_visited = cycle.sale.machines_visited();
}

}  // namespace

outcome run_cycle(const policy& rules, const snapshot& pool, bool with_log) {
  negotiation cycle(rules, pool, with_log);
  cycle.result.groups = cycle.books.allocate_and_report();
  recall_excess(cycle);
  honour_holds(cycle);
  run_group_loop(cycle);
  name_obstacles(cycle);

  if (rules.groups.size() > 1) allocate_what_is_owed(cycle);
  const std::vector<std::size_t> waiters = waiters_in_order(cycle.books);
  preempt(cycle, waiters);
  if (!waiters.empty()) reclaim(cycle, waiters);
  close_books(cycle);
  return std::move(cycle.result);
}

quota_table tabulate_quotas(const policy& rules, const snapshot& pool) {
  // Credits and the summary belong to the policy in force, which `rules` need not be.
  snapshot afresh = pool;
  afresh.carried.credits.clear();
  afresh.summary.reset();
  ledger books(rules, afresh, /*every_group=*/true);
  quota_table table{books.pool_size, books.allocate_and_report(), rules.warnings};
  for (const branch& group : books.branches) {
    const double promised = group.rules->children_static;
    if (group.subtree_quota <= 0 || promised <= group.subtree_quota + tolerance) continue;
    table.warnings.push_back(fmt::format(
        "The quotas {} add up to {:g}, but it has {:g}: {}",
        group.id == root_group ? "in the pool" : "under " + group.rules->name, promised, group.subtree_quota,
        rules.allows_oversubscription ? "the group that sorts first may take what another was promised. "
                                        "NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION = false scales them down"
                                      : "they are scaled down"));
  }
  return table;
}

}  // namespace troupe::actors::shares
