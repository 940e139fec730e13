#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "actors/bridge/back_end.hpp"

// Slurm's commands, as this process's user. What waiting may mend throws `bridge::unavailable`, and any other
// failure another std::exception.
namespace troupe::cli::slurm {

namespace bridge = actors::bridge;

/// Returns the job's id.
std::string submit(const std::vector<std::string>& options, std::string_view script);

/// The user's jobs, and those that have ended in the last few minutes. A job's name is its `ticket`.
std::vector<bridge::remote_state> list_jobs();

/// With `pending_only`, spares those that have started meanwhile.
void cancel(const std::vector<std::string>& ids, bool pending_only = false);

/// `--time=`, in the whole minutes that Slurm counts in.
std::string time_option(std::int64_t seconds);

}  // namespace troupe::cli::slurm
