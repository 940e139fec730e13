#include "actors/queue/job/policy_review.hpp"

namespace troupe::actors::queue {

namespace {

policy_review review_of(const job_ptr& row, const std::optional<verdict>& ruling, std::int64_t now) {
  if (ruling && ruling->wanted == verdict::action::vacate) return {.vacates = true};
  if (!ruling && !row->has_ended()) return {};
  transition change(row, now);
  const bool obeyed = ruling && change.obey(*ruling);
  if (!change.decide_leaving() && !obeyed) return {};
  return {std::move(change)};
}

}  // namespace

policy_review quick_review(const job_ptr& row, const system_policy& site, std::int64_t now,
                           policy_scope scope) {
  std::optional<verdict> ruling;
  const auto decides = [&](policy_scope tried) {
    const classad::work_allowance allowance(quick_review_steps);
    ruling = periodic_verdict(*row, site, now, tried);
    return !allowance.is_used_up();
  };
  if (scope == policy_scope::site_only || !decides(policy_scope::all)) {
    if (!decides(policy_scope::site_only) || !ruling) return {.is_undecided = true};
  }
  const classad::work_allowance allowance(quick_review_steps);
  policy_review found = review_of(row, ruling, now);
  if (!allowance.is_used_up()) return found;
  // It was LeaveJobInQueue. The ruling need not wait for that.
  transition change(row, now);
  if (!ruling || !change.obey(*ruling)) return {.is_undecided = true};
  change.stay_in_queue();
  return {.change = std::move(change), .is_undecided = true};
}

policy_review full_review(const job_ptr& row, const system_policy& site, std::int64_t now) {
  return review_of(row, periodic_verdict(*row, site, now), now);
}

void end_run_in_full(transition& change, const attempt_outcome& outcome) {
  change.after().attempt ? change.finish(outcome) : change.disengage(outcome);
  change.decide_leaving();
}

bool end_run_quickly(transition& change, const attempt_outcome& outcome) {
  const classad::work_allowance allowance(quick_review_steps);
  end_run_in_full(change, outcome);
  return !allowance.is_used_up();
}

}  // namespace troupe::actors::queue
