#pragma once

#include <memory>
#include <string>

#include "actors/bridge/back_end.hpp"

namespace troupe::cli {

/// `grid_resource = troupe URL`: each job goes into a spool there, as the user of this account's login.
std::unique_ptr<actors::bridge::back_end> make_pool_back_end(std::string url);

}  // namespace troupe::cli
