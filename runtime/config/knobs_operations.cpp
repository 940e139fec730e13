#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> operation_knobs() {
  return {
      {"PREEMPT", "False", "When the machine evicts a running job"},
      {"MaxJobRetirementTime", "0", "Seconds that a job may run before an eviction ends it"},
      {"POLLING_INTERVAL", "5", "Seconds between evaluations of those two"},
      {"SHUTDOWN_GRACEFUL_TIMEOUT", "1800",
       "The most seconds that a graceful `off` waits for jobs to retire"},
      {"MASTER_NAME", "", "The name in the node's own ad; if unset, the host's"},
      {"CLASSAD_LIFETIME", "900",
       "Seconds that an ad from `advertise` lasts, unless it has a ClassAdLifetime"},
  };
}

}  // namespace troupe::config
