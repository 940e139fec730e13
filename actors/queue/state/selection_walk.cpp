#include "actors/queue/state/selection_walk.hpp"

#include <utility>

#include "actors/queue/job/work_limits.hpp"

namespace troupe::actors::queue {

namespace {

bool may_change(const caller& by, const cluster& jobs) {
  return by.admin || by.user == jobs.owner;
}

/// The next few rows with the selector's id and owner.
std::vector<job_ptr> next_candidates(const selection_walk& walk, const job_table& jobs) {
  constexpr std::size_t most = 64;
  const job_selector& selector = walk.select[walk.selector];
  const auto wanted = [&](const cluster& each) {
    if (walk.skips_nodes && !selector.id && each.workflow != 0 && jobs.has_cluster(each.workflow))
      return false;
    return selector.owner ? each.owner == *selector.owner : selector.id || may_change(walk.by, each);
  };
  std::vector<job_ptr> rows;
  const auto collect = [&](const job_ptr& row) {
    if (row->cluster->serial < walk.later_serial && wanted(*row->cluster)) rows.push_back(row);
    return rows.size() < most;
  };
  if (selector.id) {
    jobs.scan(*selector.id, walk.from, collect);
  } else {
    jobs.scan(walk.from, wanted, collect);
  }
  return rows;
}

bool constraint_holds(const classad::expr& constraint, const job_ptr& row, const caller& by,
                      std::int64_t now) {
  const classad::step_limit in_full(classad::max_evaluation_steps);
  return classad::evaluate(constraint, *visible_ad(row, by), nullptr, now).is_true();
}

/// Empty if the constraint is too costly to tell.
std::optional<bool> is_selected(selection_walk& walk, const job_ptr& row, std::int64_t now) {
  const std::optional<classad::expr>& constraint = walk.select[walk.selector].constraint;
  if (!constraint) return true;
  if (const auto known = std::exchange(walk.finding, std::nullopt);
      known && known->job == row->id() && known->status == row->status) {
    return known->holds;
  }
  const classad::work_allowance allowance(quick_review_steps);
  const bool holds = constraint_holds(*constraint, row, walk.by, now);
  return allowance.is_used_up() ? std::nullopt : std::optional(holds);
}

}  // namespace

void selection_walk::advance(const job_table& jobs, std::int64_t now, const std::function<bool()>& goes_on,
                             const std::function<void(const job_ptr&, change_count&)>& act) {
  const classad::work_meter work;
  while (!done()) {
    counts.resize(selector + 1);
    change_count& count = counts.back();
    const std::vector<job_ptr> rows = next_candidates(*this, jobs);
    for (const job_ptr& row : rows) {
      if (work.steps() >= batch_steps || !goes_on()) return;
      const std::optional<bool> selected = is_selected(*this, row, now);
      if (!selected) {
        costly_row = row;
        return;
      }
      from = {row->cluster->id, row->proc + 1};
      if (!*selected) continue;
      if (!may_change(by, *row->cluster)) {
        ++count.matched;
        ++count.denied;
      } else if (row->moving) {
        ++count.moving;
      } else {
        ++count.matched;
        act(row, count);
      }
    }
    if (!rows.empty()) continue;
    const bool has_passed_all_clusters = !select[selector++].id;
    from = {};
    finding.reset();
    if (has_passed_all_clusters && !goes_on()) return;
  }
}

std::function<constraint_finding()> selection_walk::examination(std::int64_t now) const {
  return [constraint = select[selector].constraint.value_or(true), row = costly_row, by = by, now] {
    return constraint_finding{row->id(), row->status, constraint_holds(constraint, row, by, now)};
  };
}

void selection_walk::take(const constraint_finding& found) {
  costly_row.reset();
  finding = found;
}

std::vector<id_pattern> selection_walk::named_ids() const {
  std::vector<id_pattern> ids;
  for (const job_selector& each : select) {
    if (each.id) ids.push_back(*each.id);
  }
  return ids;
}

}  // namespace troupe::actors::queue
