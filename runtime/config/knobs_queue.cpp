#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> queue_knobs() {
  return {
      {"SCHEDD_INDEX", "", "The last two digits of this server's cluster ids, 0 to 99"},
      {"SEQUENTIAL_JOB_IDS", "false",
       "Take each cluster id from the manager, so that all servers count as one"},
      {"HISTORY_MAX_DAYS", "0", "Days for which history keeps a job; 0 keeps it for good"},
      {"HISTORY_MAX_BYTES", "0", "The size past which history drops its oldest jobs; 0 sets no limit"},
  };
}

}  // namespace troupe::config
