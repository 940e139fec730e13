#pragma once

#include "actors/queue/job/transition.hpp"

// Periodic policy applied to one row, at a cost that the caller chooses.
namespace troupe::actors::queue {

struct policy_review {
  /// A hold, a release, a removal, or an ended job's leaving the queue.
  std::optional<transition> change;
  bool vacates = false;
  /// The expressions needed more work than was allowed, so the row needs a `full_review`.
  bool is_undecided = false;
};

/// Many times what usual policies take, and about a tenth of a millisecond.
inline constexpr std::int64_t quick_review_steps = 10'000;

/// Spends a few times `quick_review_steps` at most. A job's own costly expressions do not delay the site's.
policy_review quick_review(const job_ptr& row, const system_policy& site, std::int64_t now,
                           policy_scope scope = policy_scope::all);

/// May take tens of milliseconds.
policy_review full_review(const job_ptr& row, const system_policy& site, std::int64_t now);

}  // namespace troupe::actors::queue
