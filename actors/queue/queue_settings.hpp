#pragma once

#include <memory>
#include <optional>
#include <string>

#include "actors/protocol/actor.hpp"
#include "actors/protocol/node_identity.hpp"
#include "actors/queue/claim/stall_counts.hpp"
#include "runtime/config/settings.hpp"

namespace troupe::actors::shares {
class group_tree;
}
namespace troupe::process {
class host;
}
namespace troupe::store {
class store;
}

namespace troupe::actors::queue {

struct site_policy;

struct queue_settings {
  /// Throws input_error for a knob that will not do.
  queue_settings(const config::settings& knobs, node_identity identity);

  node_identity node;
  std::string name;
  std::string uid_domain;
  std::string filesystem_domain;
  /// Root may submit only to a personal pool.
  bool personal;
  /// Who may use which accounting group.
  std::shared_ptr<const shares::group_tree> groups;
  std::shared_ptr<const site_policy> site;

  int first_cluster;
  /// Where ids wrap. Without it they run out at 2^31 - 1.
  std::optional<int> last_cluster;
  /// SCHEDD_INDEX, or one of `actors::numbering`.
  int numbering;
  std::size_t max_jobs_per_submission;
  duration policy_interval;
  duration default_lease;
  /// How long the writing of a job's outputs may stand still; zero is for ever.
  duration output_patience;
  std::uint64_t feed_bytes;
  /// Absent where history has no such limit.
  std::optional<std::int64_t> history_seconds;
  std::optional<std::uint64_t> history_bytes;
  std::string spool;
  /// Of one user, in one remote system.
  std::size_t most_grid_jobs;
  /// Where keepers have their sandboxes.
  std::string execute_folder;
  /// A `dag::knob_text`.
  std::string workflow_knobs;
};

/// What all the actors of one queue server share.
struct queue_services {
  queue_settings settings;
  store::store& store;
  process::host& host;
  mutable stall_counts stalls;
};

using shared_services = std::shared_ptr<const queue_services>;

}  // namespace troupe::actors::queue
