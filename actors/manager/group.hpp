#pragma once

#include <map>
#include <vector>

#include "actors/manager/cycle.hpp"
#include "actors/protocol/actor.hpp"

namespace troupe::actors::manager {

/// Negotiator → group, to start a cycle.
struct poll_group {};

/// Group → negotiator: its submitters that want something, in the order in which they are served.
struct group_demand {
  std::vector<claimant> claimants;
};

/// Negotiator → group: what a cycle gave one of its submitters.
struct award {
  address submitter;
  std::vector<grant> grants;
};

/// An accounting group. It owns its submitters' demand and usage. The negotiator passes each report on as a
/// `claimant`.
class group : public actor {
private:
  struct sent_grants {
    claims_granted sent;
    time_point expires;
  };
  struct member {
    submitter_demand demand;
    time_point heard;
    /// Grants that `demand` does not allow for yet, oldest first.
    std::vector<sent_grants> unseen;
  };

  bool receive(const message& content) override;
  void on_report(claimant& report);
  void on_poll(const poll_group&);
  void on_award(award& awarded);

  static submitter_demand remaining_demand(const member& submitter);

  std::map<address, member> members_;
};

}  // namespace troupe::actors::manager
