#pragma once

#include "actors/node/supervisor.hpp"

namespace troupe::actors::node {

/// The ads of the node itself, and its collector's terms. Throws input_error for a knob that will not do.
supervisor::presence configure_presence(const config::settings& knobs, const node_identity& identity,
                                        std::int64_t start_date);

}  // namespace troupe::actors::node
