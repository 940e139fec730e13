#include <algorithm>
#include <set>

#include "actors/shares/internal/negotiation.hpp"

// Holding a machine for a job until the claims in its way have ended.
namespace troupe::actors::shares {

namespace {

/// Takes claims off the ledger, to see what would be, and puts them back when it dies.
class supposition {
public:
  explicit supposition(negotiation& cycle) : cycle_(cycle) {}
  supposition(const supposition&) = delete;
  supposition& operator=(const supposition&) = delete;
  ~supposition() {
    for (stake* held : ended) {
      cycle_.books.add(held->cost());
      held->supposed_ended = false;
    }
  }

  void end(stake& held) {
    cycle_.books.remove(held.cost());
    held.supposed_ended = true;
    ended.push_back(&held);
    weight += held.terms.weight;
  }

  std::vector<stake*> ended;
  double weight = 0;

private:
  negotiation& cycle_;
};

/// One job's way onto one machine.
struct clearance {
  negotiation& cycle;
  std::size_t waiter;
  const classad::ad& job;
  std::size_t stall;
  /// Whether a claim may be supposed to end.
  std::function<bool(const stake&)> gives_way;

  /// Ends claims on the machine until the job fits there.
  std::optional<fit> make_room(supposition& trial) const {
    const auto whole = cycle.sale.judge(job, cycle.sale.emptied(stall));
    if (!whole) return std::nullopt;
    resources room = cycle.sale.at(stall).room;
    const auto try_fit = [&] {
      return room.cpus < whole->share.cpus ? std::nullopt : cycle.sale.judge(job, stall, room);
    };
    std::optional<fit> terms = try_fit();
    for (stake* held : cycle.stakes_on(stall)) {
      if (terms) break;
      if (!gives_way(*held)) continue;
      trial.end(*held);
      room += held->terms.share;
      terms = try_fit();
    }
    return terms;
  }

  /// Ends claims anywhere until quotas and limits allow the job. Says whether they do.
  bool make_allowance(supposition& trial, const fit& terms) const {
    std::size_t from = 0;
    std::optional<blocker> before;
    while (const auto blocked = cycle.books.check({waiter, terms.weight, terms.limits})) {
      const auto which = [](const blocker& each) { return std::tie(each.cause, each.index, each.limit); };
      if (before && which(*before) != which(*blocked)) from = 0;
      before = blocked;
      for (;; ++from) {
        if (from == cycle.stakes().size()) return false;
        const stake& held = *cycle.stakes()[from];
        if (!held.supposed_ended && cycle.books.relieves(held.cost(), *blocked) && gives_way(held)) break;
      }
      trial.end(*cycle.stakes()[from]);
    }
    return true;
  }

  /// What the job will take, if it can get there. `holders` gets the names of those in its way.
  std::optional<fit> plan(std::set<std::string>& holders) const {
    supposition trial(cycle);
    auto terms = make_room(trial);
    if (!terms || !make_allowance(trial, *terms)) return std::nullopt;
    for (const stake* held : trial.ended) holders.insert(cycle.books.parties[held->party].who->name);
    return terms;
  }
};

/// Places the hold, and recalls every claim of the `yielding` whose end would bring the job nearer.
void hold_and_recall(negotiation& cycle, std::size_t waiter, line& waiting, std::size_t stall,
                     const fit& terms, const std::vector<std::string>& yielding) {
  const bool lacks_room = !cycle.sale.judge(*waiting.request->ad, stall, cycle.sale.at(stall).room);
  const auto blocked = cycle.books.check({waiter, terms.weight, terms.limits});
  for (const std::string& name : yielding) {
    const auto holder = cycle.books.find_party(name);
    if (!holder) continue;
    for (stake* held : blocked ? cycle.stakes_of(*holder) : cycle.stakes_on(stall)) {
      if (held->party != *holder) continue;
      if ((lacks_room && held->stall == stall) || (blocked && cycle.books.relieves(held->cost(), *blocked))) {
        cycle.recall(*held);
        if (*holder != waiter) cycle.books.parties[*holder].owes = true;
      }
    }
  }
  cycle.place_hold(waiter, waiting, stall, terms, yielding);
}

void honour(negotiation& cycle, const hold& held) {
  const auto waiter = cycle.books.find_party(held.submitter);
  if (!waiter) return;
  std::vector<line>& lines = cycle.books.parties[*waiter].lines;
  const auto waiting = std::ranges::find_if(
      lines, [&](const line& each) { return each.left > 0 && each.request->id == held.request; });
  if (waiting == lines.end()) return;
  const auto is_allowed = [&](const fit& terms) {
    return !cycle.books.check({*waiter, terms.weight, terms.limits});
  };
  // Room that was recalled from its own user is owed to others, so the groups' turns decide who gets it.
  const bool stands_back = cycle.books.parties[*waiter].has_just_yielded && !held.yielding.empty();
  if (const candidate* ready = stands_back ? nullptr : cycle.sale.best(*waiting->request, is_allowed))
    return cycle.grant(*waiter, *waiting, *ready);

  const auto stall = cycle.sale.find_stall(held.machine);
  if (!stall) return;
  // Who is first in line is not asked again: the holders' shares shrink as the machine drains.
  const auto gives_way = [&](const stake& each) {
    return each.evicted ||
           std::ranges::find(held.yielding, cycle.books.parties[each.party].who->name) != held.yielding.end();
  };
  std::set<std::string> in_the_way;
  const auto terms = clearance{cycle, *waiter, *waiting->request->ad, *stall, gives_way}.plan(in_the_way);
  if (!terms || (stands_back && in_the_way.empty())) return;
  hold_and_recall(cycle, *waiter, *waiting, *stall, *terms, held.yielding);
}

}  // namespace

void honour_holds(negotiation& cycle) {
  for (const hold& each : cycle.pool.carried.holds) honour(cycle, each);
}

void hold_for_wide_job(negotiation& cycle, std::size_t waiter, line& first,
                       const std::vector<bool>& yielding) {
  // Shapes that cannot all have their share would otherwise drain machines for each other without pause.
  if (cycle.books.parties[waiter].yielded_at) return;
  std::set<std::optional<std::size_t>> taken;
  std::int64_t wide_holds = 0;
  for (const hold& each : cycle.result.carried.holds) {
    taken.insert(cycle.sale.find_stall(each.machine));
    wide_holds += each.yielding.empty() ? 0 : 1;
  }
  if (wide_holds >= cycle.rules.most_wide_holds) return;

  const double weight = cycle.sale.ever_fits(*first.request)->weight;
  const auto gives_way = [&](const stake& each) {
    return yielding[each.party] && !each.evicted &&
           (each.party == waiter || must_yield(cycle, each.cost(), waiter, weight));
  };
  clearance way{cycle, waiter, *first.request->ad, 0, gives_way};
  std::optional<std::pair<double, std::size_t>> cheapest;
  for (; way.stall < cycle.sale.size(); ++way.stall) {
    if (taken.contains(way.stall)) continue;
    supposition trial(cycle);
    if (way.make_room(trial) && (!cheapest || trial.weight < cheapest->first))
      cheapest = {trial.weight, way.stall};
  }
  if (!cheapest) return;
  way.stall = cheapest->second;
  std::set<std::string> holders;
  const auto terms = way.plan(holders);
  if (terms && !holders.empty()) {
    hold_and_recall(cycle, waiter, first, way.stall, *terms, {holders.begin(), holders.end()});
  }
}

}  // namespace troupe::actors::shares
