#pragma once

#include <deque>
#include <map>
#include <set>
#include <vector>

#include "actors/manager/messages.hpp"
#include "actors/protocol/actor.hpp"
#include "actors/protocol/collector_messages.hpp"

namespace troupe::actors::manager {

/// What machines offer, less the grants that their reports do not show yet, and the claims that they show.
class offer_book {
public:
  /// The claims that a machine has ceased to show, by their submitter's name.
  using losses = std::map<std::string, std::vector<claim_id>>;
  struct news {
    losses ended;
    /// Their machine has not said what became of them.
    losses out_of_sight;
    /// What a whole listing shows for the first time, by submitter.
    std::map<std::string, std::vector<shares::held_claim>> sighted;
    /// A cycle may now come out differently.
    bool matters = false;
  };

  explicit offer_book(shared_policy rules)
      : rules_(std::move(rules)), job_attributes_(rules_->job_attributes()) {}

  news update(const offer_changed& change, time_point now);

  /// The machines of which the collector has said nothing since `oldest`.
  std::vector<address> silent_machines(time_point oldest) const;

  /// Sets room aside until the machine settles the claim, it is withdrawn, or `grant_timeout` passes.
  void reserve(const grant& granted, time_point now);
  void withdraw(const grant& declined);

  /// Brings the offers and the summary of `pool`, which must be the same at each call, up to date. It visits
  /// the machines that have changed, or all if one has come or gone, and returns how many that was.
  std::size_t list(shares::snapshot& pool, time_point now);

  shares::held_claim weigh(const grant& claim) const;

  /// The claims of a submitter that machines show.
  const std::set<claim_id>& carved_for(const std::string& submitter) const;

  /// The attributes of jobs that the policy or any machine reads, in the order of `name`'s `<`.
  const std::vector<classad::name>& job_attributes() const { return job_attributes_; }

private:
  struct expiry {
    time_point when;
    address machine;
    claim_id claim = 0;
  };
  struct carved_slot {
    claim_id claim = 0;
    std::string submitter;
    shared_ad ad;
  };
  struct entry {
    shared_ad ad;
    time_point heard;
    bool preemptible = false;
    std::map<claim_id, resources> reserved;
    resources all_reserved;
    /// By name.
    std::map<std::string, carved_slot> slots;
    /// Its place among the snapshot's offers, and what it adds to the pool's size.
    std::size_t listed_at = 0;
    double weight = 0;
  };

  void learn_attributes(const classad::ad& machine);
  void update_slots(entry& machine, const offer_changed& change, news& found);
  void lose(const carved_slot& slot, losses& lost);
  static bool release(entry& machine, claim_id claim);
  void release(const address& machine, claim_id claim);
  void expire(time_point now);
  void relist(entry& machine, shares::snapshot& pool) const;

  shared_policy rules_;
  std::map<address, entry> machines_;
  /// One for each recent reservation, the oldest first.
  std::deque<expiry> expiries_;
  /// Since the last `list`.
  std::set<address> changed_;
  bool roster_changed_ = true;
  std::map<std::string, std::set<claim_id>> carved_;
  std::vector<classad::name> job_attributes_;
};

}  // namespace troupe::actors::manager
