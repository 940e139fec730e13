#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "actors/shares/snapshot.hpp"

// One negotiation cycle, as a pure function. Members named `submitter` and `offer` index the snapshot.
namespace troupe::actors::shares {

struct match {
  std::size_t submitter = 0;
  std::uint64_t request = 0;
  std::size_t offer = 0;
  resources share;
  double weight = 0;
  /// See `limits_on`.
  std::string limits;
};

/// A claim to evict. It is no match yet: the room is held, and a later cycle matches it once it is free.
struct preemption {
  claim_id claim = 0;
  std::size_t offer = 0;
  /// For whom.
  std::size_t submitter = 0;
  std::uint64_t request = 0;
  /// By the machine's Rank, or else by PREEMPTION_REQUIREMENTS.
  bool by_rank = false;
};

/// A claim that should take no further job.
struct recall {
  std::size_t submitter = 0;
  claim_id claim = 0;
};

struct group_report {
  group_id group = root_group;
  /// Of the group with its subgroups.
  double subtree_quota = 0;
  /// These are of its own submitters. Demand is what runs and what waits.
  double quota = 0;
  double demand = 0;
  double allocation = 0;
  double usage = 0;
};

enum class obstacle : std::uint8_t {
  /// No machine that suits it has room now. `explain` tells whether any ever could.
  no_room,
  /// A machine is being cleared for it.
  room_held,
  quota,
  concurrency_limit,
  ceiling,
};

/// Why jobs of a request still wait.
struct verdict {
  std::size_t submitter = 0;
  std::uint64_t request = 0;
  obstacle cause = obstacle::no_room;
};

struct work_done {
  /// Groups for which anything was computed.
  std::size_t groups_visited = 0;
  std::size_t rounds = 0;
  std::size_t round_robin_iterations = 0;
  /// How often a group's submitters were offered anything.
  std::size_t negotiations = 0;
  /// How often a request was judged against a single machine.
  std::size_t judgements = 0;
  /// The machines and claims that were looked at one by one. A full pool at rest needs next to none.
  std::size_t machines_visited = 0;
  std::size_t claims_visited = 0;
};

struct outcome {
  std::vector<match> matches;
  std::vector<preemption> preemptions;
  /// Replaces the list of the cycle before. Nobody knows which job ends first, so it names every claim that
  /// would do; once enough have ended, the next cycle names none.
  std::vector<recall> recalls;
  /// For the next snapshot.
  carry_over carried;
  /// The groups with demand or usage, and their ancestors, in the tree's order. Usage includes `matches`.
  std::vector<group_report> groups;
  std::vector<verdict> waiting;
  double pool_size = 0;
  work_done work;
  std::vector<std::string> log;
};

/// `with_log` asks for the lines of D_FULLDEBUG, which name every group, empty or not.
outcome run_cycle(const policy& rules, const snapshot& pool, bool with_log = false);

/// Whether a cycle could preempt anything on a machine with this partitionable slot.
bool may_preempt(const policy& rules, const classad::ad& machine);

struct quota_table {
  double pool_size = 0;
  /// Every group, indexed by its id.
  std::vector<group_report> groups;
  /// A sentence for each group whose children are promised more than it has.
  std::vector<std::string> warnings;
};

/// What `rules`, which need not be those in force, allocate to the demand of `pool`. It visits every group.
quota_table tabulate_quotas(const policy& rules, const snapshot& pool);

}  // namespace troupe::actors::shares
