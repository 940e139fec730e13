#pragma once

#include <map>
#include <set>
#include <span>
#include <unordered_map>

#include "actors/manager/messages.hpp"

namespace troupe::actors::manager {

/// The claims of one group's submitters. A claim counts from its grant until its machine says that it has
/// ended, or until neither its submitter nor a machine speaks of it.
class claim_ledger {
public:
  void grant(const address& holder, const std::string& name, const shares::held_claim& claim);

  /// The holder says that it has the claim. One that is known keeps its terms.
  void confirm(const address& holder, const std::string& name, const shares::held_claim& claim);

  /// A machine shows the claim. If it is unknown, it counts until it vanishes or a holder confirms it.
  void adopt(const address& stand_in, const std::string& name, const shares::held_claim& claim);
  /// The holder does not have the claim. `still_carved` is in ascending order.
  void disown(const address& holder, claim_id claim, std::span<const claim_id> still_carved);
  /// The same, unless the holder has confirmed it.
  void void_grant(const address& holder, claim_id claim, std::span<const claim_id> still_carved);
  /// The same for all but `kept` and the grants that it has not answered yet.
  void disown_others(const address& holder, const std::set<claim_id>& kept,
                     std::span<const claim_id> still_carved);

  /// See `slots_vanished`.
  void vanish(claim_id claim, bool ended);

  bool holds_any(const address& holder) const { return held_.contains(holder); }
  /// See `shares::submitter`.
  double stale_running(const address& holder) const;
  /// What became of the claims that count, since the last call for this holder.
  claim_changes take_claim_changes(const address& holder);

  /// The submitters whose usage has changed since the last call.
  std::vector<usage_changed> take_changes();

private:
  enum class state : std::uint8_t { granted, confirmed, disowned };
  struct entry {
    shares::held_claim terms;
    std::string name;
    state told = state::granted;
    /// The machine has ended it, so it no longer counts.
    bool ended = false;
  };

  struct holding {
    std::map<claim_id, entry> claims;
    /// Those of `claims` that have ended.
    std::set<claim_id> ended;
    /// For `claim_changes`.
    bool afresh = true;
    std::vector<shares::held_claim> removed;
    std::set<claim_id> added;
  };

  entry& enter(const address& holder, const std::string& name, const shares::held_claim& claim);
  entry* find(const address& holder, claim_id claim);
  void erase(const address& holder, claim_id claim);
  void stop_counting(holding& held, const entry& claim);
  void charge(const entry& claim, int sign);

  std::map<address, holding> held_;
  std::unordered_map<claim_id, address> holders_;
  std::map<std::string, usage_changed> usage_;
  std::set<std::string> changed_;
};

}  // namespace troupe::actors::manager
