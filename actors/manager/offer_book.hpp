#pragma once

#include <map>
#include <vector>

#include "actors/manager/cycle.hpp"
#include "actors/protocol/actor.hpp"
#include "actors/protocol/collector_messages.hpp"

namespace troupe::actors::manager {

/// What machines offer, less the grants that their reports do not show yet.
class offer_book {
public:
  void update(const offer_changed& change);

  /// Sets `share` aside until the machine settles the claim, it is withdrawn, or `grant_timeout` passes.
  void reserve(const grant& granted, const resources& share, time_point now);
  void withdraw(const grant& declined);

  /// The machines that have a free CPU.
  std::vector<offer> open_offers(time_point now);

  /// The attributes of jobs that any machine reads, in the order of `name`'s `<`.
  const std::vector<classad::name>& job_attributes() const { return job_attributes_; }

private:
  struct reservation {
    resources share;
    time_point expires;
  };
  struct entry {
    shared_ad ad;
    std::map<claim_id, reservation> reserved;
  };

  std::map<address, entry> machines_;
  std::vector<classad::name> job_attributes_;
};

}  // namespace troupe::actors::manager
