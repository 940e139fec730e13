#include "actors/gateway/metrics.hpp"

#include <prometheus/text_serializer.h>

#include <algorithm>
#include <tuple>

#include "runtime/system/version.hpp"

namespace troupe::actors::gateway {
namespace {

using metric_label = prometheus::ClientMetric::Label;

template <class Number>
void add_sample(prometheus::MetricFamily& family, Number value, std::vector<metric_label> labels = {}) {
  prometheus::ClientMetric& sample = family.metric.emplace_back();
  sample.label = std::move(labels);
  (family.type == prometheus::MetricType::Counter ? sample.counter.value : sample.gauge.value) =
      static_cast<double>(value);
}

double number_in(const shared_ad& ad, const char* attribute) {
  return ad->real(attribute).value_or(0);
}

/// It wants more, and already has all that is allocated to it.
bool is_at_quota(const shared_ad& group) {
  constexpr double rounding = 1e-6;
  const double usage = number_in(group, "WeightedResourcesUsed") + rounding;
  return number_in(group, "Requested") > usage && usage >= number_in(group, "Allocated");
}

}  // namespace

metrics::metrics() {
  add_sample(family("troupe_build_info", "The node's release."), 1, {{"version", std::string(version())}});
}

prometheus::MetricFamily& metrics::family(const char* name, const char* help, prometheus::MetricType type) {
  families_.push_back({name, help, type, {}});
  return families_.back();
}

prometheus::MetricFamily& metrics::counter(const char* name, const char* help) {
  return family(name, help, prometheus::MetricType::Counter);
}

void metrics::add_durations(const char* name, const char* help, std::uint64_t count, double seconds) {
  auto& summary = family(name, help, prometheus::MetricType::Summary).metric.emplace_back().summary;
  summary.sample_count = count;
  summary.sample_sum = seconds;
}

void metrics::add_queue(const queue_summary& summary) {
  auto& jobs = family("troupe_jobs", "Jobs in this node's queue.");
  const job_totals& all = summary.all;
  for (const auto& [state, count] : {std::pair{"idle", all.idle},
                                     {"running", all.running},
                                     {"held", all.held},
                                     {"completed", all.completed},
                                     {"removed", all.removed}}) {
    add_sample(jobs, count, {{"state", state}});
  }
  add_sample(counter("troupe_job_events_total", "Events in the queue's feed."), summary.newest_seq);
  add_durations("troupe_sync_seconds", "The time that the queue's commits took to reach the disk.",
                static_cast<std::uint64_t>(summary.commits), summary.commit_seconds);
}

void metrics::add_mirror(const mirror_status& status) {
  add_sample(family("troupe_mirror_lag_seconds", "The age of the oldest change that the mirror lacks."),
             status.lag_seconds);
  add_sample(family("troupe_mirror_lag_events", "Events that the mirror lacks."), status.lag_events);
  add_sample(family("troupe_mirror_up", "Whether the mirror's database can be written."),
             status.fault.empty());
}

void metrics::add_slots(const ads_found& slots) {
  for (const auto& [name, help, attribute, unit] :
       {std::tuple{"troupe_pool_cpus", "CPUs of the collector's machines.", "Cpus", 1.0},
        {"troupe_pool_memory_bytes", "Memory of the collector's machines.", "Memory", 1024.0 * 1024}}) {
    double claimed = 0;
    double unclaimed = 0;
    for (const shared_ad& slot : slots.ads)
      (slot->contains("DynamicSlot") ? claimed : unclaimed) += number_in(slot, attribute) * unit;
    auto& amounts = family(name, help);
    add_sample(amounts, claimed, {{"state", "claimed"}});
    add_sample(amounts, unclaimed, {{"state", "unclaimed"}});
  }
}

void metrics::add_cycles(const cycles_counted& counted) {
  add_durations("troupe_cycle_seconds", "The time that the negotiator's cycles took.", counted.cycles,
                counted.seconds);
  auto& groups = counter("troupe_cycle_groups_total", "Groups that cycles worked on, and passed over.");
  add_sample(groups, counted.groups_visited, {{"fate", "visited"}});
  add_sample(groups, counted.groups_skipped, {{"fate", "skipped"}});
  add_sample(counter("troupe_matches_total", "Claims that cycles have granted."), counted.matches);
  add_sample(counter("troupe_preemptions_total", "Claims that cycles have preempted."), counted.preemptions);
}

void metrics::add_groups(const quotas_found& quotas) {
  const auto named = [](const shared_ad& group) {
    return std::vector<metric_label>{{"group", group->string("Name").value_or("")}};
  };
  for (const auto& [name, help, attribute] :
       {std::tuple{"troupe_group_quota", "A group's own quota, in slot weight.", "EffectiveQuota"},
        {"troupe_group_demand", "What a group runs and waits for, in slot weight.", "Requested"},
        {"troupe_group_allocation", "What a group may use now, in slot weight.", "Allocated"},
        {"troupe_group_usage", "What a group uses, in slot weight.", "WeightedResourcesUsed"}}) {
    auto& amounts = family(name, help);
    for (const shared_ad& group : quotas.groups)
      add_sample(amounts, number_in(group, attribute), named(group));
  }
  auto& at_quota =
      family("troupe_group_at_quota", "Whether a group's jobs wait because its allocation is used up.");
  for (const shared_ad& group : quotas.groups) add_sample(at_quota, is_at_quota(group), named(group));
}

void metrics::add_nodes(const node_list& members) {
  auto& nodes = family("troupe_nodes", "Nodes that have joined the pool.");
  for (const char* health : {"up", "down", "expired", "revoked"})
    add_sample(nodes, std::ranges::count(members.nodes, health, &listed_node::health), {{"health", health}});
}

void metrics::add_relayed(const relayed_counted& counted) {
  add_sample(counter("troupe_relayed_bytes_total", "Bytes that this node's broker has relayed."),
             counted.bytes);
}

std::string metrics::text() const {
  return prometheus::TextSerializer().Serialize(families_);
}

}  // namespace troupe::actors::gateway
