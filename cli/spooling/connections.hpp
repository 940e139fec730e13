#pragma once

#include <cstddef>
#include <functional>

#include "cli/client/client.hpp"

namespace troupe::cli::spooling {

/// Calls `work` with each index below `count`, on several connections at once, since each file costs a round
/// trip and a sync. The first exception ends the work, and passes through.
void over_several_connections(client& node, std::size_t count,
                              const std::function<void(client&, std::size_t)>& work);

}  // namespace troupe::cli::spooling
