#pragma once

#include <optional>

#include "actors/protocol/node_identity.hpp"
#include "runtime/config/settings.hpp"
#include "runtime/process/confinement_messages.hpp"

// The limits that a machine gives its jobs.
namespace troupe::actors::execute {

struct limit_settings {
  /// Throws input_error for a knob that will not do.
  limit_settings(const config::settings& knobs, const node_identity& node);

  bool limits_memory = true;
  /// In MiB, from a slot's ad against its job. It takes the place of the job's request.
  std::optional<classad::expr> custom_memory;
  /// What the machine should advertise of this.
  classad::ad attributes;
};

process::job_limits limits_for(const classad::ad& job, const classad::ad& slot, const limit_settings& machine,
                               classad::moment now);

/// Whether it is of the vanilla universe. The others run beside their server, where nothing is carved.
bool runs_in_carved_slot(const classad::ad& job);

}  // namespace troupe::actors::execute
