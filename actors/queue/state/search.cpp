#include "actors/queue/state/search.hpp"

#include <algorithm>
#include <set>
#include <string_view>
#include <unordered_map>

#include "actors/queue/state/history.hpp"
#include "actors/queue/state/keys.hpp"
#include "actors/queue/state/records.hpp"
#include "runtime/classad/work.hpp"

namespace troupe::actors::queue {

namespace {

std::uint64_t cursor_of(job_id id) {
  return static_cast<std::uint64_t>(id.cluster) << 32 | static_cast<std::uint32_t>(id.proc);
}

job_id id_after(std::uint64_t cursor) {
  constexpr std::uint64_t most = std::numeric_limits<int>::max() - 1;
  return {static_cast<int>(std::min(cursor >> 32, most + 1)),
          static_cast<int>(std::min(cursor & 0xffffffff, most)) + 1};
}

/// A query's ids and owners.
class selection {
public:
  explicit selection(const find_jobs& query) : owners_(query.owners.begin(), query.owners.end()) {
    for (const id_pattern& id : query.ids) ids_.emplace(id.cluster, id.proc);
  }

  bool only_ids() const { return !ids_.empty() && owners_.empty(); }

  bool has_all_of(const cluster& jobs) const {
    return (ids_.empty() && owners_.empty()) || ids_.contains({jobs.id, std::nullopt}) ||
           owners_.contains(jobs.owner);
  }
  bool has_some_of(const cluster& jobs) const {
    const auto next = ids_.lower_bound({jobs.id, std::nullopt});
    return (next != ids_.end() && next->first == jobs.id) || has_all_of(jobs);
  }
  bool has(const job& row) const {
    return has_all_of(*row.cluster) || ids_.contains({row.cluster->id, row.proc});
  }

  /// In order, and none within another.
  std::vector<id_pattern> distinct_ids() const {
    std::vector<id_pattern> distinct;
    for (const auto& [id, proc] : ids_) {
      if (!proc || !ids_.contains({id, std::nullopt})) distinct.push_back({id, proc});
    }
    return distinct;
  }

private:
  std::set<std::string_view> owners_;
  std::set<std::pair<int, std::optional<int>>> ids_;
};

void add_if_wanted(jobs_found& page, const job_ptr& row, const find_jobs& query, std::int64_t now) {
  shared_ad ad = visible_ad(row, query.by);
  if (query.constraint && !classad::evaluate(*query.constraint, *ad, nullptr, now).is_true()) return;
  page.jobs.push_back(query.whole_ads ? share(whole_ad(*ad)) : std::move(ad));
}

}  // namespace

queue_slice slice_queue(const job_table& jobs, const find_jobs& query) {
  const selection selected(query);
  const job_id from = query.after ? id_after(*query.after) : job_id{};
  const std::size_t most = query.constraint ? rows_per_search : query.limit;
  queue_slice slice;
  const auto collect = [&](const job_ptr& row) {
    if (!selected.has(*row)) return true;
    slice.more = slice.rows.size() >= most;
    if (!slice.more) slice.rows.push_back(row);
    return !slice.more;
  };
  if (selected.only_ids()) {
    for (const id_pattern& id : selected.distinct_ids()) jobs.scan(id, from, collect);
  } else {
    jobs.scan(
        from, [&](const cluster& each) { return selected.has_some_of(each); }, collect);
  }
  return slice;
}

jobs_found page_of(const queue_slice& slice, const find_jobs& query, std::int64_t now) {
  jobs_found page{.shared_clusters = slice.shared_clusters};
  auto row = slice.rows.begin();
  const classad::work_meter work;
  for (; row != slice.rows.end() && page.jobs.size() < query.limit && work.steps() < steps_per_search; ++row)
    add_if_wanted(page, *row, query, now);
  if (row != slice.rows.begin() && (slice.more || row != slice.rows.end()))
    page.next = cursor_of((*(row - 1))->id());
  return page;
}

jobs_found search_history(const store::snapshot& stored, const find_jobs& query, std::int64_t now) {
  const selection selected(query);
  const std::uint64_t before = query.after.value_or(std::numeric_limits<std::uint64_t>::max());
  std::unordered_map<std::uint64_t, std::shared_ptr<const cluster>> clusters;
  jobs_found page;
  std::size_t looked_at = 0;
  std::uint64_t last = before;
  const classad::work_meter work;

  const auto visit = [&](std::string_view key, std::string_view record) {
    if (page.jobs.size() >= query.limit || ++looked_at > rows_per_search ||
        work.steps() >= steps_per_search) {
      page.next = last;
      return false;
    }
    last = keys::leading_number(key);
    past_job past = read_past_job(record);
    auto& of = clusters[past.serial];
    if (!of)
      of = read_cluster(past.serial, stored.get(keys::numbered(keys::kind::cluster, past.serial)).value());
    const auto row = std::make_shared<const job>(make_job(of, std::move(past.ad)));
    add_if_wanted(page, row, query, now);
    return true;
  };

  if (query.ids.empty() && query.owners.empty()) {
    stored.scan_back(keys::first(keys::kind::history), keys::numbered(keys::kind::history, before), visit);
    return page;
  }
  const std::vector<id_pattern> ids = selected.distinct_ids();
  for (const id_pattern& id : ids) {
    const bool is_new = page.shared_clusters.empty() || page.shared_clusters.back() != id.cluster;
    if (is_new && stored.get(keys::shared_cluster(id.cluster))) page.shared_clusters.push_back(id.cluster);
  }
  // One more than the page can take, to tell whether there is another page.
  const std::size_t most = (query.constraint ? std::max(query.limit, rows_per_search / 10) : query.limit) + 1;
  const std::vector<std::uint64_t> numbers = history_numbers(stored, ids, query.owners, before, most);
  for (const std::uint64_t number : numbers) {
    const std::string key = keys::numbered(keys::kind::history, number);
    const auto record = stored.get(key);
    if (!record || !visit(key, *record)) return page;  // History is trimmed from its old end.
  }
  if (numbers.size() == most) page.next = last;
  return page;
}

}  // namespace troupe::actors::queue
