#pragma once

#include <string>
#include <vector>

#include "runtime/config/settings.hpp"

namespace troupe::dag {

/// What a configuration says about workflows and submit files, as text that needs no file and no variable.
/// It holds none of the node's secrets, so a process of any user may have it.
std::string knob_text(const config::settings& configured);

/// The `_CONDOR_DAGMAN_*` variables, as lines of configuration.
std::string knob_text(const std::vector<std::string>& environment);

}  // namespace troupe::dag
