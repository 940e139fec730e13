#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace troupe::actors::upkeep {

/// What a store's records say of each job that they mention.
class job_census {
public:
  enum mark : std::uint8_t {
    /// Some record shows that it came here.
    known = 1,
    queued = 2,
    in_history = 4,
    /// Its last event was its end, or its leaving for another server.
    ended = 8,
    moved_away = 16,
  };

  struct cluster_tally {
    /// 0 and empty until some record tells.
    int id = 0;
    std::string owner;
    std::map<int, std::uint8_t> jobs;
  };

  cluster_tally& cluster(std::uint64_t serial) { return clusters_[serial]; }
  std::uint8_t& marks(std::uint64_t serial, int proc) { return clusters_[serial].jobs[proc]; }
  const std::map<std::uint64_t, cluster_tally>& clusters() const { return clusters_; }

  /// For each cluster that has jobs whose marks are `meant`: "7.0-2, 7.5 of ada".
  std::vector<std::string> list(const std::function<bool(std::uint8_t marks)>& meant) const;

private:
  std::map<std::uint64_t, cluster_tally> clusters_;
};

}  // namespace troupe::actors::upkeep
