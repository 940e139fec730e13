#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> dag_knobs() {
  return {
      {"DAGMAN_MAX_JOBS_SUBMITTED", "0",
       "The nodes of a workflow that may have jobs at a time; 0 sets no limit"},
      {"DAGMAN_MAX_JOBS_IDLE", "1000", "The idle and held jobs at which a workflow submits no more"},
      {"DAGMAN_MAX_PRE_SCRIPTS", "20", "The PRE scripts that a workflow runs at a time"},
      {"DAGMAN_MAX_POST_SCRIPTS", "20", "The same for POST scripts"},
      {"DAGMAN_MAX_HOLD_SCRIPTS", "20", "The same for HOLD scripts"},
      {"DAGMAN_ALWAYS_RUN_POST", "false", "Run a node's POST script even if its PRE script has failed"},
      {"DAGMAN_AUTO_RESCUE", "true", "Resume from the newest rescue file"},
      {"DAGMAN_MAX_RESCUE_NUM", "100", "The highest number of a rescue file; 0 writes none"},
      {"DAGMAN_RESET_RETRIES_UPON_RESCUE", "true", "Give each node all its retries again after a rescue"},
      {"DAGMAN_DEFAULT_APPEND_VARS", "false", "Let VARS override the submit file"},
      {"DAGMAN_NODE_JOB_FAILURE_TOLERANCE", "0", "How many of a node's jobs may fail"},
      {"DAGMAN_REMOVE_JOB_LIST_ON_FAILURE", "true", "Remove the other jobs of a node that has failed"},
      {"DAGMAN_MANAGER_JOB_APPEND_GETENV", "",
       "Further variables that a workflow takes along, or true for all"},
      {"DAGMAN_ALLOW_MISSING_FILES", "false",
       "Start a workflow whose submit files or scripts do not exist yet"},
  };
}

}  // namespace troupe::config
