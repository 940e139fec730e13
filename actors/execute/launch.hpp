#pragma once

#include "actors/execute/container_settings.hpp"
#include "actors/execute/device_variables.hpp"
#include "actors/execute/limit_settings.hpp"
#include "actors/protocol/claim_messages.hpp"
#include "actors/protocol/node_identity.hpp"
#include "runtime/config/settings.hpp"
#include "runtime/process/launch/identity.hpp"

// What a slot tells its keeper.
namespace troupe::actors::execute {

struct launch_settings {
  /// Throws input_error for a knob that will not do.
  launch_settings(const config::settings& knobs, const node_identity& node);

  std::vector<std::string> thread_variables;
  device_variables devices;
  /// Evaluated in the job's ad.
  classad::expr renice;
  /// Evaluated in the slot's ad, against the job.
  classad::expr allows_terminals;
  /// What the machine should advertise of its file transfer.
  classad::ad attributes{{"HasFileTransferPluginMethods", "file,http,https"},
                         {"HasSelfCheckpointTransfers", true}};
  process::input_options inputs;
  limit_settings limits;
  container_settings containers;
  process::url_options urls;

  std::string uid_domain;
  /// Set on a configured node with root. Any other runs all jobs under its own account.
  std::optional<process::slot_uids> slot_uids;
};

/// The account that runs a claim's jobs, for `open_keeper`. The keeper looks it up and picks any slot's uid,
/// since that may block. Throws input_error, which refuses the claim, if there is no fit account.
std::string job_account(const request_claim& request, const launch_settings& machine);

/// The job's command line and environment, with the variables that HTCondor adds. Leaves the two ads to the
/// caller, which has them ready. Throws input_error if the ad's arguments or environment cannot be read.
process::run_job launch_order(const start_attempt& attempt, const classad::ad& slot,
                              const launch_settings& machine, classad::moment now);

/// The job's soft signal for this occasion, and its time to heed it, which is `longest` at most.
process::stop_job stop_order(const classad::ad& job, stop_reason why, duration longest);

}  // namespace troupe::actors::execute
