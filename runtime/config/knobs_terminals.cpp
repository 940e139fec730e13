#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> terminal_knobs() {
  return {
      {"ENABLE_SSH_TO_JOB", "true",
       "Whether a machine opens terminals; `MY` is the slot and `TARGET` the job"},
      {"SCHEDD_ENABLE_SSH_TO_JOB", "true", "The same for a queue server; evaluated in the job's ad"},
      {"INTERACTIVE_SUBMIT_FILE", "", "The submit file for a `condor_submit -i` that names none"},
  };
}

}  // namespace troupe::config
