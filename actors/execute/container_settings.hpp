#pragma once

#include <optional>
#include <string>

#include "actors/protocol/node_identity.hpp"
#include "runtime/config/settings.hpp"
#include "runtime/process/keeper_messages.hpp"

// The containers that a machine gives its jobs.
namespace troupe::actors::execute {

/// Apptainer's path, or nothing. It blocks. A path that was configured is returned unseen, so that the trial
/// says what is wrong with it.
std::string find_container_runtime(const config::settings& knobs);

struct container_settings {
  /// Throws input_error for a knob that will not do.
  container_settings(const config::settings& knobs, const node_identity& node);

  std::string runtime;
  bool awaits_trial = false;
  /// These two follow from the trial.
  bool works = false;
  bool unpacks = false;

  /// Each is evaluated in a slot's ad, against its job.
  std::optional<classad::expr> forces;
  std::optional<classad::expr> forced_image;
  std::optional<classad::expr> binds;
  std::optional<classad::expr> options;
  std::string target_folder;
  std::int64_t cache_bytes = 0;
  int patience_s = 0;
  /// What the machine should advertise before its trial.
  classad::ad attributes;
};

/// Whether the job needs a slot that is carved after the machine's trial, as when the node has just
/// restarted.
bool must_await_trial(const classad::ad& job, const container_settings& machine);

/// Makes `order` a container's, if the job or the machine asks for one. Throws input_error if it cannot be
/// given.
void add_container(process::run_job& order, const classad::ad& job, const classad::ad& slot,
                   const container_settings& machine, classad::moment now);

}  // namespace troupe::actors::execute
