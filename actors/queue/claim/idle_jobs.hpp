#pragma once

#include <array>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "actors/queue/job/job.hpp"

namespace troupe::actors::queue {

/// PreJobPrio1, PreJobPrio2, JobPrio, PostJobPrio1 and PostJobPrio2, which count in that order.
const std::array<classad::name, 5>& priority_attributes();

/// One submitter's runnable jobs, best first, grouped into requests: jobs that agree on all that matching
/// reads.
class idle_jobs {
public:
  idle_jobs();

  void add(job_ptr row);
  /// Does nothing for a row that was taken.
  void remove(const job_ptr& row);

  /// Regroups the jobs so that requests also tell these attributes apart.
  void widen(const std::vector<classad::name>& attributes);
  const std::vector<classad::name>& attributes() const { return attributes_; }

  bool empty() const { return ranking_.empty(); }
  /// Its `count` is 0 if it has no jobs. A request keeps its id from one filling to the next.
  job_request find(std::uint64_t request) const;
  /// In the order in which the jobs should start.
  std::vector<job_request> demand() const;

  /// Takes the best job of the first request that `suits`, or returns null.
  job_ptr take(const std::function<bool(std::uint64_t id, const classad::ad& request)>& suits);

private:
  using priority = std::array<std::int64_t, 5>;
  struct by_age {
    bool operator()(const job_ptr& a, const job_ptr& b) const;
  };
  using level_map = std::map<priority, std::set<job_ptr, by_age>, std::greater<>>;
  struct request {
    std::uint64_t id = 0;
    shared_ad ad;
    std::int64_t count = 0;
    level_map levels;

    const job_ptr& best() const { return *levels.begin()->second.begin(); }
  };
  using request_map = std::unordered_map<std::string, request>;
  struct by_best_job {
    bool operator()(const request_map::value_type* a, const request_map::value_type* b) const;
  };
  struct signature {
    std::vector<classad::name> reads;
    bool open_ended = false;
    shared_ad ad;
    std::string text;
  };

  static priority priority_of(const job& row);
  signature signature_of(const classad::ad& ad) const;
  const signature& signature_of(const job& row);
  void insert(job_ptr row, const priority& urgency);
  void erase(request_map::value_type& group, level_map::iterator level, const job_ptr& row);

  std::vector<classad::name> attributes_;
  request_map requests_;
  std::unordered_map<std::uint64_t, const request*> by_id_;
  std::set<request_map::value_type*, by_best_job> ranking_;

  /// Jobs come cluster by cluster, and seldom differ in what matching reads.
  std::shared_ptr<const cluster> last_cluster_;
  signature cluster_signature_;
  signature job_signature_;
};

}  // namespace troupe::actors::queue
