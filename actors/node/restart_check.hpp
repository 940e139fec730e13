#pragma once

#include "runtime/config/settings.hpp"

namespace troupe::actors::node {

/// Builds every role's recipe as a starting node would, but makes no folder and opens no store and no port.
/// Throws what that start would throw for a knob.
void rehearse_start(const config::settings& knobs);

}  // namespace troupe::actors::node
