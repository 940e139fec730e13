#include "actors/queue/state/selection_walk.hpp"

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

}  // namespace

void selection_walk::advance(const job_table& jobs, std::int64_t now, const std::function<bool()>& goes_on,
                             const std::function<void(const job_ptr&, change_count&)>& act) {
  while (!done()) {
    counts.resize(selector + 1);
    change_count& count = counts.back();
    const std::optional<classad::expr>& constraint = select[selector].constraint;
    const std::vector<job_ptr> rows = next_candidates(*this, jobs);
    for (const job_ptr& row : rows) {
      if (!goes_on()) return;
      from = {row->cluster->id, row->proc + 1};
      if (constraint && !classad::evaluate(*constraint, *visible_ad(row, by), nullptr, now).is_true())
        continue;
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
    if (rows.empty()) {
      ++selector;
      from = {};
    }
  }
}

std::vector<id_pattern> selection_walk::named_ids() const {
  std::vector<id_pattern> ids;
  for (const job_selector& each : select) {
    if (each.id) ids.push_back(*each.id);
  }
  return ids;
}

}  // namespace troupe::actors::queue
