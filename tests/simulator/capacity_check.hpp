#pragma once

#include <map>

#include "tests/simulator/job_ledger.hpp"

namespace troupe::testing::simulator {

/// Holds the processes that are alive against their machines, the group's quota and the concurrency limit.
class capacity_check {
public:
  capacity_check(scene& where, const job_ledger& ledger) : scene_(where), ledger_(ledger) {}

  void on_message(const actors::envelope& mail);
  void on_started(const known_job& started);

private:
  /// A negotiator counts the claims that it has granted, seen or been told of. An era ends when it may forget
  /// some: at its restart, and when it loses sight of a machine or gives up a silent server.
  struct counted_claim {
    std::uint64_t era = 0;
    std::uint64_t since = 0;
    bool was_granted = false;
  };

  void check_machine(const member& machine);
  /// The most that was in use, with its own, when the negotiator granted the claim of one of the `running`.
  std::int64_t most_granted(const std::vector<std::pair<actors::claim_id, std::int64_t>>& running) const;

  scene& scene_;
  const job_ledger& ledger_;
  std::multimap<actors::claim_id, counted_claim> counted_;
  std::uint64_t era_ = 0;
  /// Of the negotiator's polls. A cycle knows what came before its own.
  std::uint64_t polls_ = 0;
};

}  // namespace troupe::testing::simulator
