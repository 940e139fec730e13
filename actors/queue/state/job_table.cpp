#include "actors/queue/state/job_table.hpp"

#include <algorithm>

#include "actors/queue/job/policy.hpp"

namespace troupe::actors::queue {

namespace {

std::int64_t& total_for(job_totals& totals, job_status status) {
  switch (status) {
    case job_status::idle:
      return totals.idle;
    case job_status::running:
      return totals.running;
    case job_status::removed:
      return totals.removed;
    case job_status::completed:
      return totals.completed;
    case job_status::held:
      break;
  }
  return totals.held;
}

void add_to(job_totals& sum, const job_totals& more) {
  for (const auto state : {&job_totals::idle, &job_totals::running, &job_totals::removed,
                           &job_totals::completed, &job_totals::held})
    sum.*state += more.*state;
}

bool visit_rows(const std::vector<job_ptr>& rows, std::size_t from, std::size_t to,
                const std::function<bool(const job_ptr&)>& visit) {
  for (std::size_t proc = from; proc < std::min(to, rows.size()); ++proc) {
    if (rows[proc] && !visit(rows[proc])) return false;
  }
  return true;
}

}  // namespace

job_ptr job_table::find(job_id id) const {
  const auto found = clusters_.find(id.cluster);
  const auto proc = static_cast<std::size_t>(id.proc);
  return found == clusters_.end() || proc >= found->second.rows.size() ? nullptr : found->second.rows[proc];
}

std::int64_t job_table::active_in(int cluster) const {
  const auto found = clusters_.find(cluster);
  return found == clusters_.end() ? 0 : found->second.active;
}

void job_table::put(job_ptr row) {
  cluster_rows& entry = clusters_[row->cluster->id];
  if (!entry.cluster) entry.cluster = row->cluster;
  const auto proc = static_cast<std::size_t>(row->proc);
  if (proc >= entry.rows.size()) entry.rows.resize(proc + 1);
  job_ptr& place = entry.rows[proc];
  if (place) {
    count(*place, -1);
    entry.active -= place->is_active() ? 1 : 0;
  } else {
    ++entry.living;
  }
  count(*row, +1);
  entry.active += row->is_active() ? 1 : 0;
  index_attempt(place.get(), row.get());
  place = std::move(row);
}

void job_table::erase(job_id id) {
  cluster_rows& entry = clusters_.at(id.cluster);
  const job_ptr row = std::exchange(entry.rows.at(static_cast<std::size_t>(id.proc)), nullptr);
  count(*row, -1);
  entry.active -= row->is_active() ? 1 : 0;
  index_attempt(row.get(), nullptr);
  if (--entry.living == 0) clusters_.erase(id.cluster);
}

void job_table::merge(job_table added) {
  clusters_.merge(added.clusters_);
  add_to(totals_, added.totals_);
  for (const auto& [owner, counts] : added.owners_) add_to(owners_[owner], counts);
  if (added.watched_.empty()) return;
  const auto behind = watched_.upper_bound(*added.watched_.rbegin());
  while (!added.watched_.empty()) watched_.insert(behind, added.watched_.extract(added.watched_.begin()));
}

void job_table::count(const job& row, int step) {
  total_for(totals_, row.status) += step;
  job_totals& own = owners_[row.cluster->owner];
  total_for(own, row.status) += step;
  if (own.sum() == 0) owners_.erase(row.cluster->owner);

  if (row.attempt) return;
  if (step < 0) {
    watched_.erase(row.id());
  } else if (needs_watching(row)) {
    watched_.insert(watched_.end(), row.id());
  }
}

void job_table::index_attempt(const job* before, const job* after) {
  const attempt* ended = before ? before->attempt.get() : nullptr;
  const attempt* begun = after ? after->attempt.get() : nullptr;
  if (ended && begun && ended->claim == begun->claim) return;
  if (ended && claims_.erase(ended->claim) > 0) {
    const auto on_node = claims_by_node_.find(ended->machine.node);
    on_node->second.erase(ended->claim);
    if (on_node->second.empty()) claims_by_node_.erase(on_node);
  }
  if (begun) {
    claims_[begun->claim] = after->id();
    claims_by_node_[begun->machine.node].insert(begun->claim);
  }
}

std::vector<job_ptr> job_table::attempts_on(const std::string& node) const {
  std::vector<job_ptr> rows;
  if (const auto found = claims_by_node_.find(node); found != claims_by_node_.end()) {
    rows.reserve(found->second.size());
    for (const claim_id claim : found->second) rows.push_back(find(claims_.at(claim)));
  }
  return rows;
}

void job_table::scan(job_id from, const std::function<bool(const cluster&)>& wanted,
                     const std::function<bool(const job_ptr&)>& visit) const {
  for (auto next = clusters_.lower_bound(from.cluster); next != clusters_.end(); ++next) {
    const auto& [id, entry] = *next;
    const auto first = static_cast<std::size_t>(id == from.cluster ? from.proc : 0);
    if (wanted(*entry.cluster) && !visit_rows(entry.rows, first, entry.rows.size(), visit)) return;
  }
}

void job_table::scan(const id_pattern& id, job_id from,
                     const std::function<bool(const job_ptr&)>& visit) const {
  const auto found = clusters_.find(id.cluster);
  if (found == clusters_.end() || id.cluster < from.cluster) return;
  const std::vector<job_ptr>& rows = found->second.rows;
  const int first = std::max(id.proc.value_or(0), id.cluster == from.cluster ? from.proc : 0);
  visit_rows(rows, static_cast<std::size_t>(first),
             id.proc ? static_cast<std::size_t>(*id.proc) + 1 : rows.size(), visit);
}

}  // namespace troupe::actors::queue
