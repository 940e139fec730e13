#include <algorithm>
#include <map>

#include "actors/protocol/attributes.hpp"
#include "actors/shares/internal/negotiation.hpp"

namespace troupe::actors::shares {

namespace {

/// Of each waiter's requests, this many can preempt.
constexpr std::size_t most_preempting_lines = 64;

/// The attributes in which the preemption knobs see one side's standing.
struct standing_names {
  explicit standing_names(const std::string& side)
      : priority(side + "UserPrio"),
        usage(side + "UserResourcesInUse"),
        group(side + "Group"),
        negotiating_group(side + "NegotiatingGroup"),
        quota(side + "GroupQuota"),
        group_usage(side + "GroupResourcesInUse"),
        autoregroup(side + "Autoregroup") {}

  classad::name priority, usage, group, negotiating_group, quota, group_usage, autoregroup;
};

/// A running job that has no retirement left to protect it.
struct target {
  stake* held = nullptr;
  classad::ad slot;
  double current_rank = 0;
};

struct victim {
  std::tuple<slot_ranks, bool, double> merit;
  const target* running = nullptr;
  bool by_rank = false;
};

/// A machine on which claims are being evicted.
struct vacancy {
  /// What they will leave.
  resources room;
  /// The place of its last change in the list of all changes.
  std::size_t change = 0;
};

/// The vacancies that a request fits, so that each is judged once for each change, and not for each job.
struct openings {
  /// By weight and limits, which are all that the ledger asks about, and then by stall.
  std::map<std::pair<double, std::string>, std::map<std::size_t, fit>> by_cost;
  std::size_t changes_seen = 0;
};

/// How far one waiter has come.
struct pursuit {
  std::size_t party = 0;
  std::size_t line = 0;
  /// For that line, the best last.
  std::optional<std::vector<victim>> victims;
  openings fitting;
};

class preemptor {
public:
  explicit preemptor(negotiation& cycle) : cycle_(cycle) {
    for (const stake* each : cycle.stakes()) {
      if (each->evicted && each->stall) change_vacancy(*each->stall).room += each->terms.share;
    }
    for (std::size_t stall = 0; stall < cycle.sale.size(); ++stall) list_targets(stall);
  }

  /// The waiters take one claim each in turn.
  void run(const std::vector<std::size_t>& waiters) {
    std::vector<pursuit> active;
    active.reserve(waiters.size());
    for (const std::size_t party : waiters) active.push_back({party});
    while (!active.empty()) {
      std::vector<pursuit> served;
      for (pursuit& each : active) {
        if (advance(each)) served.push_back(std::move(each));
      }
      active = std::move(served);
    }
  }

private:
  void list_targets(std::size_t stall) {
    static const classad::name claim{"TroupeClaim"}, current_rank{"CurrentRank"}, job_start{"JobStart"},
        retirement{"MaxJobRetirementTime"}, run_time{"TotalJobRunTime"};
    const offer& machine = cycle_.pool.offers[cycle_.sale.offer_of(stall)];
    if (!may_preempt(cycle_.rules, machine.ad)) return;
    std::map<claim_id, const classad::ad*> slots;
    for (const shared_ad& slot : machine.claimed) {
      if (const auto id = slot->integer(claim)) slots[static_cast<claim_id>(*id)] = slot.get();
    }
    for (stake* held : cycle_.stakes_on(stall)) {
      const auto found = held->claim ? slots.find(*held->claim) : slots.end();
      if (found == slots.end() || held->evicted) continue;
      classad::ad slot = *found->second;
      const auto rank = slot.real(current_rank);
      if (!rank) continue;  // Its job has only just started.
      const std::int64_t ran =
          std::max<std::int64_t>(cycle_.pool.now - slot.integer(job_start).value_or(0), 0);
      if (slot.integer(retirement, nullptr, cycle_.pool.now) > ran && !cycle_.rules.preempts_early) continue;
      slot.set(run_time, ran);
      targets_.push_back({held, std::move(slot), *rank});
    }
  }

  classad::ad with_standing(classad::ad shown, std::size_t index, const standing_names& names) const {
    const party& side = cycle_.books.parties[index];
    const branch& group = cycle_.books.branches[side.branch];
    const bool regrouped = group.rules->autoregroups && group.usage > group.allocation + tolerance;
    shown.update(
        {{names.priority, side.who->priority},
         {names.usage, side.usage},
         {names.group, group.rules->name},
         {names.negotiating_group, regrouped ? cycle_.rules.groups[root_group].name : group.rules->name},
         {names.quota, group.quota},
         {names.group_usage, group.usage},
         {names.autoregroup, group.rules->autoregroups}});
    return shown;
  }

  double weigh_by(const classad::expr& knob, const target& running, std::size_t waiter,
                  const line& waiting) const {
    static const standing_names remote{"Remote"}, submitter{"Submitter"};
    return cycle_.sale.rank_by(knob, with_standing(running.slot, running.held->party, remote),
                               with_standing(*waiting.request->ad, waiter, submitter));
  }

  bool priority_allows(const target& running, std::size_t waiter, const line& waiting) const {
    const stake& held = *running.held;
    const auto& requirements = cycle_.rules.preemption_requirements;
    return requirements && held.party != waiter && must_yield(cycle_, held.cost(), waiter, waiting.weight) &&
           weigh_by(*requirements, running, waiter, waiting) > 0;
  }

  std::vector<victim> victims_for(std::size_t waiter, const line& waiting) const {
    const classad::ad& job = *waiting.request->ad;
    constexpr std::size_t expressions_for_a_target = 10;
    const effort_book::look paid(cycle_.sale.efforts(), job, expressions_for_a_target * targets_.size());
    std::vector<victim> victims;
    for (const target& running : targets_) {
      const double rank = classad::rank(running.slot, job, cycle_.pool.now);
      const bool by_rank = rank > running.current_rank;
      if (!by_rank && !(rank == running.current_rank && priority_allows(running, waiter, waiting))) continue;
      const double merit = weigh_by(cycle_.rules.preemption_rank, running, waiter, waiting);
      victims.push_back({{cycle_.sale.ranks_of(job, running.slot), by_rank, merit}, &running, by_rank});
    }
    if (paid.was_cut_short()) return {};
    std::ranges::stable_sort(victims, {}, &victim::merit);
    return victims;
  }

  vacancy& change_vacancy(std::size_t stall) {
    vacancy& changed = vacancies_[stall];
    changed.change = changes_.size();
    changes_.push_back(stall);
    return changed;
  }

  /// What the job would take of the room that a machine will have, with `freed` on top.
  std::optional<fit> once_vacated(const line& waiting, std::size_t stall, resources freed) {
    freed += cycle_.sale.at(stall).room;
    if (const auto coming = vacancies_.find(stall); coming != vacancies_.end()) freed += coming->second.room;
    return cycle_.sale.judge(*waiting.request->ad, stall, freed);
  }

  void catch_up(openings& fitting, const line& waiting) {
    for (; fitting.changes_seen < changes_.size(); ++fitting.changes_seen) {
      const std::size_t stall = changes_[fitting.changes_seen];
      if (vacancies_.at(stall).change != fitting.changes_seen) continue;
      for (auto& [cost, stalls] : fitting.by_cost) stalls.erase(stall);
      if (const auto terms = once_vacated(waiting, stall, {}))
        fitting.by_cost[{terms->weight, terms->limits}].emplace(stall, *terms);
    }
  }

  /// An eviction may free more than its job needs, and then no other is called for.
  bool hold_vacancy(std::size_t waiter, line& waiting, openings& fitting) {
    catch_up(fitting, waiting);
    const std::pair<const std::size_t, fit>* first = nullptr;
    for (const auto& [cost, stalls] : fitting.by_cost) {
      if (stalls.empty() || cycle_.books.check({waiter, cost.first, cost.second})) continue;
      if (!first || stalls.begin()->first < first->first) first = &*stalls.begin();
    }
    if (!first) return false;
    cycle_.place_hold(waiter, waiting, first->first, first->second, {});
    change_vacancy(first->first);
    return true;
  }

  bool evict(const victim& chosen, std::size_t waiter, line& waiting, openings& fitting) {
    stake& held = *chosen.running->held;
    if (held.evicted || !(chosen.by_rank || priority_allows(*chosen.running, waiter, waiting))) return false;
    if (hold_vacancy(waiter, waiting, fitting)) return true;
    const std::size_t stall = *held.stall;
    cycle_.books.remove(held.cost());
    const auto terms = once_vacated(waiting, stall, held.terms.share);
    if (!terms || cycle_.books.check({waiter, terms->weight, terms->limits})) {
      cycle_.books.add(held.cost());
      return false;
    }
    held.evicted = true;
    cycle_.recall(held);
    change_vacancy(stall).room += held.terms.share;
    cycle_.result.carried.evicted.push_back(*held.claim);
    cycle_.result.preemptions.push_back(
        {*held.claim, cycle_.sale.offer_of(stall), waiting.submitter, waiting.request->id, chosen.by_rank});
    cycle_.place_hold(waiter, waiting, stall, *terms, {});
    return true;
  }

  bool advance(pursuit& at) {
    std::vector<line>& lines = cycle_.books.parties[at.party].lines;
    for (; at.line < std::min(lines.size(), most_preempting_lines); ++at.line, at.victims.reset()) {
      line& waiting = lines[at.line];
      if (waiting.left <= 0) continue;
      if (!at.victims) {
        at.victims = victims_for(at.party, waiting);
        at.fitting = {};
      }
      for (; !at.victims->empty(); at.victims->pop_back()) {
        if (evict(at.victims->back(), at.party, waiting, at.fitting)) return true;
      }
    }
    return false;
  }

  negotiation& cycle_;
  std::vector<target> targets_;
  /// By stall.
  std::map<std::size_t, vacancy> vacancies_;
  /// The stall of each eviction and hold.
  std::vector<std::size_t> changes_;
};

}  // namespace

bool may_preempt(const policy& rules, const classad::ad& machine) {
  if (!rules.considers_preemption) return false;
  const classad::expr* rank = machine.find(attr::rank);
  return rules.preemption_requirements || (rank && !rank->literal());
}

void preempt(negotiation& cycle, const std::vector<std::size_t>& waiters) {
  std::vector<claim_id>& evicted = cycle.result.carried.evicted;
  if (!cycle.pool.carried.evicted.empty()) {
    for (stake* each : cycle.stakes()) {
      if (!each->evicted) continue;
      evicted.push_back(*each->claim);
      cycle.recall(*each);
      cycle.books.remove(each->cost());
    }
  }
  const auto has_targets = [&](const offer& each) {
    return !each.claimed.empty() && may_preempt(cycle.rules, each.ad);
  };
  const std::optional<offer_summary>& summary = cycle.pool.summary;
  if (!waiters.empty() &&
      (summary ? summary->preemptible > 0 : std::ranges::any_of(cycle.pool.offers, has_targets)))
    preemptor(cycle).run(waiters);
  std::ranges::sort(evicted);
}

}  // namespace troupe::actors::shares
