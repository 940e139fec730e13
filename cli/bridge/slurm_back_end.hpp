#pragma once

#include <memory>

#include "actors/bridge/back_end.hpp"

namespace troupe::cli {

/// `grid_resource = batch slurm`. The job's folders must be shared with Slurm's nodes.
std::unique_ptr<actors::bridge::back_end> make_slurm_back_end();

}  // namespace troupe::cli
