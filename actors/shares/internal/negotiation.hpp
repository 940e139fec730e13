#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "actors/shares/internal/ledger.hpp"
#include "actors/shares/internal/market.hpp"

// The state of one cycle, and its steps.
namespace troupe::actors::shares {

/// A claim, or a match of this cycle, that stands in somebody's way.
struct stake {
  /// Empty for a match.
  std::optional<claim_id> claim;
  std::size_t submitter = 0;
  std::size_t party = 0;
  /// Empty if its machine makes no offer.
  std::optional<std::size_t> stall;
  fit terms;
  bool recalled = false;
  bool evicted = false;
  bool supposed_ended = false;

  charge cost() const { return {party, terms.weight, terms.limits}; }
};

struct negotiation {
  negotiation(const policy& in_force, const snapshot& given, bool logs);

  /// Makes the match, and charges it.
  void grant(std::size_t party, line& served, const candidate& chosen);

  /// Charges a job and takes its room as a match would, and carries the hold over.
  void place_hold(std::size_t party, line& served, std::size_t stall, const fit& terms,
                  std::vector<std::string> yielding);

  /// Claims by their ids, and then matches. Most cycles need none, so they are listed on demand. A later
  /// `grant` adds to the lists, but no stake ever moves.
  const std::vector<stake*>& stakes();
  const std::vector<stake*>& stakes_on(std::size_t stall);
  const std::vector<stake*>& stakes_of(std::size_t party);
  /// Looks no further than the first that `passes`.
  bool any_stake_of(std::size_t party, const std::function<bool(const stake&)>& passes);
  void recall(stake& held);

  const policy& rules;
  const snapshot& pool;
  bool with_log;
  ledger books;
  market sale;
  outcome result;

private:
  /// It has the matches from the start.
  struct stake_list {
    /// Puts them before the matches.
    void add_claims(std::vector<stake*> claims);

    std::vector<stake*> members;
    bool has_claims = false;
  };

  stake& stake_for(std::size_t submitter, const held_claim& claim);

  std::deque<stake> matched_;
  std::unordered_map<const held_claim*, stake> claimed_;
  /// Claims come machine by machine, so this spares most of them a search.
  std::pair<const address*, std::optional<std::size_t>> last_machine_;
  stake_list all_;
  std::unordered_map<std::size_t, stake_list> by_stall_;
  std::unordered_map<std::size_t, stake_list> by_party_;
  std::size_t stalls_listed_ = 0;
};

/// Recalls the claims that pass a quota, limit or ceiling, as after one was lowered.
void recall_excess(negotiation& cycle);

/// Each hold that was carried over becomes a match, stays, or is dropped because it can no longer succeed.
void honour_holds(negotiation& cycle);

/// Matches the free room.
void run_group_loop(negotiation& cycle);

/// Whether `waiter`, for a job of `weight`, has a better right to a claim's cores than their holder would
/// have once the claim had ended. Then the next cycle will not hand them back.
bool must_yield(const negotiation& cycle, const charge& held, std::size_t waiter, double weight);

/// These two take the parties that still wait, the most deserving first. They leave the ledger as it will be
/// when the evicted claims have gone.
void preempt(negotiation& cycle, const std::vector<std::size_t>& waiters);
void reclaim(negotiation& cycle, const std::vector<std::size_t>& waiters);

/// Holds a machine for a job that needs several claims to end, if enough of them must yield: those of the
/// parties marked in `yielding`.
void hold_for_wide_job(negotiation& cycle, std::size_t waiter, line& first,
                       const std::vector<bool>& yielding);

}  // namespace troupe::actors::shares
