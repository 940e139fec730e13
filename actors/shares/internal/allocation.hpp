#pragma once

#include <cstddef>
#include <vector>

#include "actors/shares/policy.hpp"

// From quotas and demand to allocations, over only those groups that a cycle needs.
namespace troupe::actors::shares {

/// Weights closer than this are equal, so that 8.9999999 cores are 9.
inline constexpr double tolerance = 1e-6;

/// The credit, in weight times seconds, at which a core that two groups share changes hands.
inline constexpr double turn_credit = 60;

double round_down(double weight);
double round_up(double weight);

/// A group during a cycle. `parent` and `children` index the vector that holds it.
struct branch {
  group_id id = root_group;
  const group_rules* rules = nullptr;
  std::size_t parent = 0;
  std::vector<std::size_t> children;
  double subtree_quota = 0;
  double subtree_usage = 0;

  // The rest is of its own submitters.
  double quota = 0;
  double usage = 0;
  /// The weight of its heaviest claim, match or hold.
  double heaviest = 0;
  double demand = 0;
  double credit = 0;
  double exact_allocation = 0;
  /// In whole units.
  double allocation = 0;
};

/// The root, `groups` and their ancestors, in the tree's order, with their quotas.
std::vector<branch> branches_for(const policy& rules, std::vector<group_id> groups, double pool_size);

/// Sets the allocations from the demands: quotas first, then surplus, then the remainders.
void allocate(std::vector<branch>& branches);

/// Whether a group that holds `usage` may pass its allocation with a job of `weight`: at once if the job is
/// wider than all of it, and else when it has been behind for a turn. Debt ends either.
bool may_round_up(const branch& group, double usage, double weight, double credit);

/// GROUP_SORT_EXPR, were the group to hold `usage`.
double sort_key(const policy& rules, const branch& group, double usage, classad::moment now);

}  // namespace troupe::actors::shares
