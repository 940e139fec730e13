#pragma once

#include <cstddef>
#include <vector>

#include "actors/protocol/match_messages.hpp"

// One negotiation cycle, as a pure function of a snapshot.
namespace troupe::actors::manager {

/// A partitionable slot, less what has been granted and not yet claimed.
struct offer {
  address machine;
  classad::ad ad;
};

struct claimant {
  address submitter;
  submitter_demand demand;
};

/// NEGOTIATOR_PRE_JOB_RANK and NEGOTIATOR_POST_JOB_RANK, in which MY is the slot. Between them comes the
/// job's Rank.
struct slot_order {
  classad::expr before;
  classad::expr after;
};

/// Indexes the arguments of `run_cycle`.
struct match {
  std::size_t claimant = 0;
  std::uint64_t request = 0;
  std::size_t offer = 0;
  resources share;
};

/// Each match goes to the claimant that holds the fewest CPUs, the earlier among equals, for its first
/// request that still fits somewhere. A request that fits nowhere blocks no other.
std::vector<match> run_cycle(std::vector<offer> offers, const std::vector<claimant>& claimants,
                             const slot_order& order, classad::moment now);

}  // namespace troupe::actors::manager
