#include "actors/queue/queue_settings.hpp"

#include <limits>

#include "actors/protocol/server_messages.hpp"
#include "actors/queue/policy/site_policy.hpp"
#include "actors/shares/group_tree.hpp"
#include "runtime/dag/knobs.hpp"

namespace troupe::actors::queue {

namespace {

constexpr int largest_id = std::numeric_limits<int>::max();

int chosen_numbering(const config::settings& knobs, const node_identity& node) {
  const bool has_index = !knobs.string("SCHEDD_INDEX").empty();
  const int own = has_index ? static_cast<int>(knobs.integer("SCHEDD_INDEX", 0, 99)) : numbering::plain;
  if (!knobs.boolean("SEQUENTIAL_JOB_IDS")) return own;
  return node.id == lone_node ? numbering::plain : numbering::sequential;
}

}  // namespace

queue_settings::queue_settings(const config::settings& knobs, node_identity identity)
    : node(std::move(identity)),
      name(node.qualify(knobs.string("SCHEDD_NAME"))),
      uid_domain(knobs.string("UID_DOMAIN")),
      filesystem_domain(knobs.string("FILESYSTEM_DOMAIN")),
      personal(knobs.personal()),
      groups(std::make_shared<const shares::group_tree>(knobs)),
      site(std::make_shared<const site_policy>(knobs)),
      first_cluster(static_cast<int>(knobs.integer("SCHEDD_CLUSTER_INITIAL_VALUE", 1, largest_id))),
      numbering(chosen_numbering(knobs, node)),
      max_jobs_per_submission(
          static_cast<std::size_t>(knobs.integer("MAX_JOBS_PER_SUBMISSION", 1, largest_id))),
      policy_interval(std::chrono::seconds(knobs.integer("PERIODIC_EXPR_INTERVAL", 1, 1'000'000'000))),
      default_lease(std::chrono::seconds(knobs.integer("JOB_DEFAULT_LEASE_DURATION", 0, 1'000'000'000))),
      output_patience(std::chrono::seconds(knobs.integer("OUTPUT_STALL_TIMEOUT", 0, 1'000'000'000))),
      feed_bytes(static_cast<std::uint64_t>(knobs.bytes("EVENT_FEED_MAX_BYTES"))),
      spool(knobs.string("SPOOL")),
      most_grid_jobs(static_cast<std::size_t>(
          knobs.integer("GRIDMANAGER_MAX_SUBMITTED_JOBS_PER_RESOURCE", 1, largest_id))),
      execute_folder(knobs.string("EXECUTE")),
      workflow_knobs(dag::knob_text(knobs)) {
  if (const auto days = knobs.integer("HISTORY_MAX_DAYS", 0, 1'000'000); days > 0)
    history_seconds = days * 86'400;
  if (const auto bytes = knobs.bytes("HISTORY_MAX_BYTES"); bytes > 0)
    history_bytes = static_cast<std::uint64_t>(bytes);
  constexpr std::string_view maximum = "SCHEDD_CLUSTER_MAXIMUM_VALUE";
  if (const auto last = knobs.defined(maximum) ? knobs.integer(maximum, 0, largest_id) : 0; last != 0) {
    if (last < first_cluster) knobs.reject(maximum, "it is below SCHEDD_CLUSTER_INITIAL_VALUE");
    last_cluster = static_cast<int>(last);
  }
}

}  // namespace troupe::actors::queue
