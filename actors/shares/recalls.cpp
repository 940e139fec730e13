#include <algorithm>
#include <limits>
#include <set>
#include <unordered_map>

#include "actors/shares/internal/negotiation.hpp"

// Which claims should end at their next job boundary, so that reusing claims never defeats fairness.
namespace troupe::actors::shares {

namespace {

/// Of each waiter's requests that could run at all, this many can recall claims.
constexpr std::size_t most_recalling_lines = 8;

bool user_must_yield(const ledger& books, const charge& held, std::size_t waiter) {
  const double left = books.parties[held.party].usage - held.weight;
  const double has = books.parties[waiter].usage;
  turn holder_turn = books.turn_of(held.party, left);
  turn waiter_turn = books.turn_of(waiter, has);
  if (has > tolerance) {
    // Priorities drift all the time. Without a margin, an odd core would change hands at every job.
    const double margin = std::max(0.25, has / 1000);
    std::get<1>(holder_turn) = std::get<1>(books.turn_of(held.party, left - margin));
    std::get<1>(waiter_turn) = std::get<1>(books.turn_of(waiter, has + margin));
    std::get<2>(holder_turn) = 0;
    std::get<2>(waiter_turn) = 1;
  }
  return waiter_turn < holder_turn;
}

/// Both are within their allocations, as when quotas are oversubscribed or their jobs want the same machines.
bool is_served_first(const negotiation& cycle, const branch& waiting, const branch& holding, double left) {
  return sort_key(cycle.rules, waiting, waiting.usage, cycle.pool.now) + tolerance <
         sort_key(cycle.rules, holding, left, cycle.pool.now);
}

/// The last match may overshoot a ceiling, and any claim may have been the last.
bool is_past_ceiling(const negotiation& cycle, const party& holder) {
  if (!holder.who->ceiling) return false;
  double heaviest = 0;
  for (const std::size_t index : holder.submitters) {
    const claim_set::tally& costs = cycle.pool.submitters[index].claims.costs();
    if (!costs.empty()) heaviest = std::max(heaviest, costs.rbegin()->first.first);
  }
  return holder.usage - heaviest >= *holder.who->ceiling - tolerance;
}

/// Whether what a claim leaves of its group's allocation is too little for a job of another user of that
/// group. The next cycle would give it back to a narrower job.
bool leaves_too_little(const negotiation& cycle, const charge& held, std::size_t waiter, double weight) {
  const std::size_t home = cycle.books.parties[waiter].branch;
  if (cycle.rules.groups.size() == 1 || home != cycle.books.parties[held.party].branch) return false;
  const branch& group = cycle.books.branches[home];
  const double left = group.usage - held.weight;
  return left < group.allocation - tolerance && left + weight > group.allocation + tolerance &&
         !may_round_up(group, left, weight, group.credit);
}

/// Whether the room of a claim that is lighter than the waiter's job is left to a hold: this cycle has handed
/// it back to its holder, as the next would again, or the waiter must wait a turn for such room.
bool is_left_to_a_hold(const ledger& books, const stake& held, std::size_t waiter, double weight) {
  const bool was_handed_back = !held.claim && books.parties[held.party].has_just_yielded;
  return held.terms.weight < weight && (was_handed_back || books.parties[waiter].yielded_at);
}

/// Finds the claims whose end would, each alone, let one request start.
class exchange {
public:
  exchange(negotiation& cycle, std::size_t waiter, const line& waiting)
      : cycle_(cycle), waiter_(waiter), job_(*waiting.request->ad) {
    const candidate* free = cycle.sale.best(*waiting.request, [](const fit&) { return true; });
    if (free) in_free_room_ = free->terms;
  }

  bool would_start_after(const stake& held) {
    cycle_.books.remove(held.cost());
    const bool starts = allowed(in_free_room_) || (held.stall && allowed(in_place_of(held)));
    cycle_.books.add(held.cost());
    return starts;
  }

private:
  bool allowed(const std::optional<fit>& terms) {
    return terms && !cycle_.books.check({waiter_, terms->weight, terms->limits});
  }

  const std::optional<fit>& in_place_of(const stake& held) {
    auto& [size, terms] = judged_[*held.stall];
    if (size != held.terms.share) {
      size = held.terms.share;
      resources room = cycle_.sale.at(*held.stall).room;
      terms = cycle_.sale.judge(job_, *held.stall, room += held.terms.share);
    }
    return terms;
  }

  negotiation& cycle_;
  std::size_t waiter_;
  const classad::ad& job_;
  std::optional<fit> in_free_room_;
  /// For each stall, the last size of claim that was tried there. Claims on one machine are mostly alike.
  std::unordered_map<std::size_t, std::pair<resources, std::optional<fit>>> judged_;
};

class reclaimer {
public:
  explicit reclaimer(negotiation& cycle)
      : cycle_(cycle), lightest_(cycle.books.parties.size(), std::numeric_limits<double>::infinity()) {
    const auto& entries = cycle.pool.submitters;
    const auto note = [&](std::size_t submitter, double weight) {
      double& least = lightest_[cycle.books.party_of[submitter]];
      least = std::min(least, weight);
    };
    for (std::size_t index = 0; index < entries.size(); ++index) {
      if (!entries[index].claims.empty()) note(index, entries[index].claims.costs().begin()->first.first);
    }
    for (const match& each : cycle.result.matches) note(each.submitter, each.weight);
  }

  void take_from_others(std::size_t waiter) {
    std::vector<line>& lines = cycle_.books.parties[waiter].lines;
    std::size_t tried = 0;
    for (auto each = lines.begin(); each != lines.end() && tried < most_recalling_lines; ++each) {
      const auto weight = weight_if_it_could_run(waiter, *each);
      if (!weight) continue;
      const bool first = tried++ == 0;
      const std::vector<bool> yielding = who_may_yield(waiter, *weight);
      if (std::ranges::find(yielding, true) == yielding.end()) continue;
      if (recall_for(waiter, *each, *weight, yielding)) {
        provided_for_.insert(&*each);
      } else if (first && !has_hold(waiter)) {
        hold_for_wide_job(cycle_, waiter, *each, yielding);
      }
    }
  }

  /// Keeps a submitter's later jobs from overtaking its first for ever, by reusing claims that are too small.
  void take_from_itself(std::size_t waiter) {
    std::vector<line>& lines = cycle_.books.parties[waiter].lines;
    const auto first = std::find_if(lines.begin(), lines.end() - 1, [&](const line& each) {
      return weight_if_it_could_run(waiter, each).has_value();
    });
    if (first == lines.end() - 1 || provided_for_.contains(&*first) || has_hold(waiter)) return;
    // A hold would keep from others what they are owed. And in a claim that fits, the job starts anyway.
    const stake* tried = nullptr;
    const bool needs_no_hold = cycle_.any_stake_of(waiter, [&](const stake& own) {
      const stake* before = std::exchange(tried, &own);
      const bool alike = before && before->stall == own.stall && before->terms == own.terms;
      return own.recalled || (!alike && would_reuse(*first, own));
    });
    if (needs_no_hold || !tried) return;
    std::vector<bool> yielding = who_may_yield(waiter, first->weight);
    yielding[waiter] = true;
    hold_for_wide_job(cycle_, waiter, *first, yielding);
  }

private:
  bool has_hold(std::size_t party) const {
    return std::ranges::any_of(cycle_.books.parties[party].lines, &line::has_hold);
  }

  std::optional<double> weight_if_it_could_run(std::size_t party, const line& waiting) {
    const fit* terms = waiting.left > 0 ? cycle_.sale.ever_fits(*waiting.request) : nullptr;
    if (!terms || cycle_.books.check_alone({party, terms->weight, terms->limits})) return std::nullopt;
    return terms->weight;
  }

  /// In a steady state nobody does, and no claim is looked at.
  std::vector<bool> who_may_yield(std::size_t waiter, double weight) const {
    std::vector<bool> yielding(lightest_.size());
    for (std::size_t holder = 0; holder < lightest_.size(); ++holder) {
      if (holder == waiter || cycle_.books.parties[holder].usage <= tolerance) continue;
      yielding[holder] = must_yield(cycle_, {holder, lightest_[holder]}, waiter, weight);
    }
    return yielding;
  }

  /// Says whether any one claim would do.
  bool recall_for(std::size_t waiter, const line& waiting, double weight, const std::vector<bool>& yielding) {
    std::optional<exchange> trade;
    bool found = false;
    for (std::size_t holder = 0; holder < yielding.size(); ++holder) {
      if (!yielding[holder]) continue;
      if (!trade) trade.emplace(cycle_, waiter, waiting);
      for (stake* each : cycle_.stakes_of(holder)) {
        stake& held = *each;
        if (held.evicted || (found && held.recalled)) continue;
        if (held.terms.weight != lightest_[holder] && !must_yield(cycle_, held.cost(), waiter, weight))
          continue;
        if (leaves_too_little(cycle_, held.cost(), waiter, weight) ||
            is_left_to_a_hold(cycle_.books, held, waiter, weight))
          continue;
        if (!trade->would_start_after(held)) continue;
        cycle_.recall(held);
        cycle_.books.parties[holder].owes = true;
        promise(waiter, holder);
        found = true;
      }
    }
    return found;
  }

  void promise(std::size_t waiter, std::size_t holder) {
    const std::size_t home = cycle_.books.parties[waiter].branch;
    const branch& group = cycle_.books.branches[home];
    if (home != cycle_.books.parties[holder].branch)
      cycle_.result.carried.credits[group.id].promised = group.allocation;
  }

  bool would_reuse(const line& waiting, const stake& own) {
    if (!own.stall) return false;
    const auto terms = cycle_.sale.judge(*waiting.request->ad, *own.stall, own.terms.share);
    return terms && terms->limits == own.terms.limits;
  }

  negotiation& cycle_;
  /// For each party, the weight of its lightest claim, which it is the likeliest to owe.
  std::vector<double> lightest_;
  /// The requests for which the end of one recalled claim is enough.
  std::set<const line*> provided_for_;
};

}  // namespace

bool must_yield(const negotiation& cycle, const charge& held, std::size_t waiter, double weight) {
  const ledger& books = cycle.books;
  const branch& holding = books.branches[books.parties[held.party].branch];
  const branch& waiting = books.branches[books.parties[waiter].branch];
  if (&holding == &waiting) return user_must_yield(books, held, waiter);

  const double left = holding.usage - held.weight;
  const bool over = holding.usage > holding.allocation + tolerance;
  const auto regroups = [&](const branch& group) {
    return group.id == root_group ? cycle.rules.groups.any_autoregroups() : group.rules->autoregroups;
  };
  const bool entitled = waiting.usage + weight <= waiting.allocation + tolerance;
  if (regroups(waiting) && regroups(holding) && (!entitled || waiting.id == root_group)) {
    return (over || holding.id == root_group) && user_must_yield(books, held, waiter);
  }
  if (entitled && !over) return is_served_first(cycle, waiting, holding, left);
  // A group that rounded up keeps its jobs for a part of its turn, or it would only round up again. That goes
  // for the lighter ones too: their user would recall the heavy one in turn.
  const auto has_rounded_up = [&](double credit) {
    return may_round_up(holding, holding.usage - holding.heaviest, holding.heaviest, credit);
  };
  if (entitled) return !has_rounded_up(holding.credit + turn_credit / 2);

  if (!may_round_up(waiting, waiting.usage, weight, waiting.credit) || holding.credit > waiting.credit)
    return false;
  // A job wider than its group's allocation can only ever run on cores that belong to others.
  const bool needs_others =
      weight > waiting.allocation && waiting.quota > 0 && waiting.credit > holding.credit;
  return needs_others || (over && !has_rounded_up(holding.credit));
}

void reclaim(negotiation& cycle, const std::vector<std::size_t>& waiters) {
  reclaimer claims(cycle);
  if (cycle.books.parties.size() > 1) {
    for (const std::size_t waiter : waiters) claims.take_from_others(waiter);
  }
  for (const std::size_t waiter : waiters) claims.take_from_itself(waiter);
}

void recall_excess(negotiation& cycle) {
  ledger& books = cycle.books;
  for (std::size_t index = 0; index < cycle.pool.submitters.size(); ++index) {
    const submitter& holder = cycle.pool.submitters[index];
    const std::size_t party = books.party_of[index];
    const branch& group = books.branches[books.parties[party].branch];
    // What autoregroup borrows can take a parent past its quota. That is no fault of the other children.
    const caps binding = group.usage > group.allocation + tolerance ? books.caps_of(party) : caps::none;
    const bool past_ceiling = is_past_ceiling(cycle, books.parties[party]);
    std::set<std::pair<double, std::string_view>> excessive;
    for (const auto& [terms, count] : holder.claims.costs()) {
      const charge cost{party, terms.first, terms.second};
      if (binding == caps::none && cost.limits.empty() && !past_ceiling) continue;
      books.remove(cost);
      if (past_ceiling || books.check_caps_and_limits(cost, binding))
        excessive.emplace(cost.weight, cost.limits);
      books.add(cost);
    }
    if (excessive.empty()) continue;
    cycle.result.work.claims_visited += holder.claims.size();
    for (const held_claim& claim : holder.claims) {
      if (excessive.contains({claim.weight, claim.limits})) cycle.result.recalls.push_back({index, claim.id});
    }
  }
}

}  // namespace troupe::actors::shares
