#pragma once

#include "actors/queue/job/transition.hpp"
#include "actors/queue/job/work_limits.hpp"

// Policy applied to one row, at a cost that the caller chooses.
namespace troupe::actors::queue {

struct policy_review {
  /// A hold, a release, a removal, or an ended job's leaving the queue.
  std::optional<transition> change;
  bool vacates = false;
  /// The expressions needed more work than was allowed, so the row needs a `full_review`.
  bool is_undecided = false;
};

/// Spends a few times `quick_review_steps` at most. A job's own costly expressions do not delay the site's.
policy_review quick_review(const job_ptr& row, const system_policy& site, std::int64_t now,
                           policy_scope scope = policy_scope::all);

/// May take tens of milliseconds.
policy_review full_review(const job_ptr& row, const system_policy& site, std::int64_t now);

/// Ends the job's attempt or engagement, and settles all that its policy then decides.
void end_run_in_full(transition& change, const attempt_outcome& outcome);

/// The same within `quick_review_steps`. If that is not enough it returns false, and `change` is spoilt.
[[nodiscard]] bool end_run_quickly(transition& change, const attempt_outcome& outcome);

}  // namespace troupe::actors::queue
