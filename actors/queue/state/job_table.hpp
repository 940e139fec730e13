#pragma once

#include <functional>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "actors/protocol/gateway_messages.hpp"
#include "actors/queue/job/job.hpp"

namespace troupe::actors::queue {

/// The rows of the queue, by id, with the counts and small indexes that follow from them.
class job_table {
public:
  /// Null if absent.
  job_ptr find(job_id id) const;
  bool has_cluster(int id) const { return clusters_.contains(id); }

  /// How many of the cluster's jobs are `is_active`.
  std::int64_t active_in(int cluster) const;

  /// Adds the row, or replaces the one with its id.
  void put(job_ptr row);
  void erase(job_id id);
  /// Takes over rows without attempts, of clusters that are not here, without looking at any of them.
  void merge(job_table added);

  /// Visits the rows in id order from `from` on, in the clusters that are `wanted`, until `visit` returns
  /// false. `visit` must not change the table.
  void scan(job_id from, const std::function<bool(const cluster&)>& wanted,
            const std::function<bool(const job_ptr&)>& visit) const;
  /// The same for the rows that have this id.
  void scan(const id_pattern& id, job_id from, const std::function<bool(const job_ptr&)>& visit) const;

  const job_totals& totals() const { return totals_; }
  const std::map<std::string, job_totals>& totals_by_owner() const { return owners_; }

  /// The jobs without an attempt that `needs_watching`.
  const std::set<job_id>& watched() const { return watched_; }
  /// The claims that attempts run on.
  const std::unordered_map<claim_id, job_id>& claims() const { return claims_; }
  bool runs_jobs_on(const std::string& node) const { return claims_by_node_.contains(node); }
  std::vector<job_ptr> attempts_on(const std::string& node) const;

private:
  struct cluster_rows {
    std::shared_ptr<const queue::cluster> cluster;
    /// By proc, with nulls for the jobs that have left.
    std::vector<job_ptr> rows;
    std::size_t living = 0;
    std::int64_t active = 0;
  };

  void count(const job& row, int step);
  void index_attempt(const job* before, const job* after);

  std::map<int, cluster_rows> clusters_;
  job_totals totals_;
  std::map<std::string, job_totals> owners_;
  std::set<job_id> watched_;
  std::unordered_map<claim_id, job_id> claims_;
  std::unordered_map<std::string, std::unordered_set<claim_id>> claims_by_node_;
};

}  // namespace troupe::actors::queue
