#include <algorithm>
#include <map>
#include <set>
#include <utility>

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
        ++cycle.result.work.claims_visited;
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

/// Takes up the holds of the cycle before. A mass preemption leaves one for each machine, so none may cost a
/// look at the others.
class hold_renewal {
public:
  explicit hold_renewal(negotiation& cycle) : cycle_(cycle) {}

  void honour(const hold& held) {
    const auto waiter = cycle_.books.find_party(held.submitter);
    if (!waiter) return;
    std::vector<line>& lines = cycle_.books.parties[*waiter].lines;
    const auto waiting = std::ranges::find_if(
        lines, [&](const line& each) { return each.left > 0 && each.request->id == held.request; });
    if (waiting == lines.end()) return;
    const auto stall = cycle_.sale.find_stall(held.machine);
    // Room that was recalled from its own user is owed to others, so the groups' turns decide who gets it.
    const bool stands_back = cycle_.books.parties[*waiter].has_just_yielded && !held.yielding.empty();
    const bool matched = !stands_back && match(*waiter, *waiting);
    if (!stall) return;
    if (!held.yielding.empty()) {
      if (!matched) await_recalls(*waiter, *waiting, *stall, held.yielding, stands_back);
    } else if (matched) {
      given_up_.push_back(*stall);
    } else {
      await_evictions(*waiter, *waiting, *stall);
    }
  }

private:
  bool match(std::size_t waiter, line& waiting) {
    if (unmatched_.contains(&waiting)) return false;
    const candidate* ready = cycle_.sale.best(*waiting.request, [&](const fit& terms) {
      return !cycle_.books.check({waiter, terms.weight, terms.limits});
    });
    if (ready) {
      cycle_.grant(waiter, waiting, *ready);
    } else {
      unmatched_.insert(&waiting);
    }
    return ready != nullptr;
  }

  void await_recalls(std::size_t waiter, line& waiting, std::size_t stall,
                     const std::vector<std::string>& yielding, bool stands_back) {
    // Who is first in line is not asked again: the holders' shares shrink as the machine drains.
    const auto gives_way = [&](const stake& each) {
      return each.evicted ||
             std::ranges::find(yielding, cycle_.books.parties[each.party].who->name) != yielding.end();
    };
    std::set<std::string> in_the_way;
    const auto terms = clearance{cycle_, waiter, *waiting.request->ad, stall, gives_way}.plan(in_the_way);
    if (!terms || (stands_back && in_the_way.empty())) return;
    hold_and_recall(cycle_, waiter, waiting, stall, *terms, yielding);
  }

  /// If the job of an earlier hold has taken this one's room, it waits for the room that was meant for that.
  void await_evictions(std::size_t waiter, line& waiting, std::size_t stall) {
    std::optional<fit> terms = once_evicted(waiter, waiting, stall);
    for (; !terms && !given_up_.empty(); given_up_.pop_back()) {
      stall = given_up_.back();
      terms = once_evicted(waiter, waiting, stall);
    }
    if (terms && is_allowed_after_evictions({waiter, terms->weight, terms->limits}))
      cycle_.place_hold(waiter, waiting, stall, *terms, {});
  }

  std::optional<fit> once_evicted(std::size_t waiter, const line& waiting, std::size_t stall) {
    supposition trial(cycle_);
    return clearance{cycle_, waiter, *waiting.request->ad, stall, &stake::evicted}.make_room(trial);
  }

  bool is_allowed_after_evictions(const charge& wanted) {
    if (!cycle_.books.check(wanted)) return true;
    if (!std::exchange(has_counted_evicted_, true)) {
      for (const stake* each : cycle_.stakes()) {
        if (each->evicted) ++evicted_[{each->party, each->terms.weight, each->terms.limits}];
      }
    }
    const auto post_all = [&](double sign) {
      for (const auto& [cost, count] : evicted_) {
        const auto& [holder, weight, limits] = cost;
        cycle_.books.post({holder, weight, limits}, sign * count);
      }
    };
    post_all(-1);
    const bool allowed = !cycle_.books.check(wanted);
    post_all(1);
    return allowed;
  }

  negotiation& cycle_;
  /// Matches and holds only take room, so these will find none for a later hold either.
  std::set<const line*> unmatched_;
  /// The stalls of the preemptions whose jobs have been matched, there or elsewhere.
  std::vector<std::size_t> given_up_;
  /// How many evicted claims have each party, weight and limits.
  std::map<std::tuple<std::size_t, double, std::string_view>, double> evicted_;
  bool has_counted_evicted_ = false;
};

}  // namespace

void honour_holds(negotiation& cycle) {
  hold_renewal renewal(cycle);
  for (const hold& each : cycle.pool.carried.holds) renewal.honour(each);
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
