#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "actors/protocol/actor.hpp"
#include "runtime/system/job_id.hpp"

namespace troupe::actors::queue {

/// Tells a broken machine from broken jobs: a machine is to blame once it has failed job after job, with no
/// success between, and several of those have then succeeded elsewhere.
class machine_watch {
public:
  static constexpr std::size_t witnesses_needed = 3;
  static constexpr std::chrono::minutes time_aside{30};
  /// Failures past this many in a row add no evidence, and are not remembered.
  static constexpr std::size_t most_failures = 100'000;

  struct verdict {
    address machine;
    /// How often each job failed there.
    std::map<job_id, int> failures;
  };

  void started(job_id job, const address& machine);
  void failed(job_id job, const address& machine);
  /// Returns the machines that this success has shown to be broken.
  std::vector<verdict> succeeded(job_id job, const address& machine, time_point now);
  void forget_cluster(int cluster) { clusters_.erase(cluster); }

  bool is_aside(const address& machine, time_point now) const;

  /// Whether the cluster's jobs have run on more than one machine, so that a retry has somewhere else to go.
  bool has_choice(int cluster) const;

private:
  struct streak {
    std::map<job_id, int> failures;
    std::size_t witnesses = 0;
  };
  struct cluster_machines {
    address first;
    bool several = false;
  };

  std::map<address, streak> streaks_;
  std::map<address, time_point> aside_until_;
  std::unordered_map<int, cluster_machines> clusters_;
};

}  // namespace troupe::actors::queue
