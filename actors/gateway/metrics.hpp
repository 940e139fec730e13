#pragma once

#include <prometheus/metric_family.h>

#include <cstdint>
#include <string>
#include <vector>

#include "actors/protocol/member_messages.hpp"
#include "actors/protocol/mirror_messages.hpp"
#include "actors/protocol/monitoring_messages.hpp"
#include "actors/protocol/share_messages.hpp"

namespace troupe::actors::gateway {

/// Turns the roles' answers into Prometheus's metrics, which docs/monitoring.md lists.
class metrics {
public:
  metrics();

  void add_queue(const queue_summary& summary);
  void add_mirror(const mirror_status& status);
  void add_slots(const ads_found& slots);
  void add_cycles(const cycles_counted& counted);
  void add_groups(const quotas_found& quotas);
  void add_nodes(const node_list& members);
  void add_relayed(const relayed_counted& counted);

  std::string text() const;

private:
  /// The result lasts until the next call.
  prometheus::MetricFamily& family(const char* name, const char* help,
                                   prometheus::MetricType type = prometheus::MetricType::Gauge);
  prometheus::MetricFamily& counter(const char* name, const char* help);
  void add_durations(const char* name, const char* help, std::uint64_t count, double seconds);

  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace troupe::actors::gateway
