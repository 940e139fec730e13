#include "actors/queue/queue_settings.hpp"

#include <limits>

#include "actors/shares/group_tree.hpp"

namespace troupe::actors::queue {

namespace {

constexpr int largest_id = std::numeric_limits<int>::max();

}  // namespace

queue_settings::queue_settings(const config::settings& knobs, node_identity identity)
    : node(std::move(identity)),
      name(node.qualify(knobs.string("SCHEDD_NAME"))),
      uid_domain(knobs.string("UID_DOMAIN")),
      filesystem_domain(knobs.string("FILESYSTEM_DOMAIN")),
      personal(knobs.personal()),
      groups(std::make_shared<const shares::group_tree>(knobs)),
      first_cluster(static_cast<int>(knobs.integer("SCHEDD_CLUSTER_INITIAL_VALUE", 1, largest_id))),
      max_jobs_per_submission(
          static_cast<std::size_t>(knobs.integer("MAX_JOBS_PER_SUBMISSION", 1, largest_id))),
      policy_interval(std::chrono::seconds(knobs.integer("PERIODIC_EXPR_INTERVAL", 1, 1'000'000'000))),
      default_lease(std::chrono::seconds(knobs.integer("JOB_DEFAULT_LEASE_DURATION", 0, 1'000'000'000))),
      feed_bytes(static_cast<std::uint64_t>(knobs.bytes("EVENT_FEED_MAX_BYTES"))) {
  constexpr std::string_view maximum = "SCHEDD_CLUSTER_MAXIMUM_VALUE";
  if (const auto last = knobs.defined(maximum) ? knobs.integer(maximum, 0, largest_id) : 0; last != 0) {
    if (last < first_cluster) knobs.reject(maximum, "it is below SCHEDD_CLUSTER_INITIAL_VALUE");
    last_cluster = static_cast<int>(last);
  }
}

}  // namespace troupe::actors::queue
