#pragma once

#include <string>
#include <vector>

#include "actors/protocol/actor.hpp"
#include "runtime/config/settings.hpp"

namespace troupe::actors::bridge {

struct bridge_settings {
  /// Reads the node's environment too. Throws input_error for a knob that will not do.
  bridge_settings(const config::settings& knobs, bool serves_many_users);

  duration shortest_probe;
  duration longest_probe;
  duration longest_back_off;
  duration vanish_timeout;
  std::string execute_folder;
  /// NAME=VALUE, for the owners' processes.
  std::vector<std::string> environment;
};

}  // namespace troupe::actors::bridge
