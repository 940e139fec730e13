#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> bridge_knobs() {
  return {
      {"GRIDMANAGER_MAX_SUBMITTED_JOBS_PER_RESOURCE", "1000",
       "The most jobs of one user that wait or run in one remote system"},
      {"GRIDMANAGER_JOB_PROBE_INTERVAL", "60", "The most seconds between two status calls"},
      {"GRIDMANAGER_RESOURCE_PROBE_INTERVAL", "300",
       "The most seconds between two tries while a remote system is down or refuses"},
      {"BRIDGE_MIN_PROBE_INTERVAL", "2", "The seconds between two status calls while jobs come and go"},
      {"BRIDGE_VANISH_TIMEOUT", "90",
       "Seconds for which a job may be gone without a result before it is held"},
      {"BRIDGE_ENVIRONMENT", "PATH SLURM_CONF SLURM_CONF_SERVER",
       "What Slurm's commands and jobs get: the node's variables by name, or NAME=VALUE"},
      {"STARTD_NOCLAIM_SHUTDOWN", "0", "The node stops after this many seconds without a claim; 0 is never"},
  };
}

}  // namespace troupe::config
