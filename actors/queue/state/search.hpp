#pragma once

#include "actors/queue/state/job_table.hpp"
#include "store/store.hpp"

// Pages of jobs, from the queue and from history.
namespace troupe::actors::queue {

/// The most rows that one page looks at, so that no query keeps others waiting long.
inline constexpr std::size_t rows_per_search = 50'000;
/// A page also ends once its constraint has taken so many steps.
inline constexpr std::int64_t steps_per_search = 2'000'000;

struct queue_slice {
  std::vector<job_ptr> rows;
  bool more = false;
  std::vector<int> shared_clusters;
};

/// The next rows that have the query's ids or owners. It evaluates nothing, so it is safe in the server's own
/// time.
queue_slice slice_queue(const job_table& jobs, const find_jobs& query);

/// Applies the constraint and the limit.
jobs_found page_of(const queue_slice& slice, const find_jobs& query, std::int64_t now);

/// The last job to leave the queue comes first. It reads the disk, so it runs as a task of the store.
jobs_found search_history(const store::snapshot& stored, const find_jobs& query, std::int64_t now);

}  // namespace troupe::actors::queue
