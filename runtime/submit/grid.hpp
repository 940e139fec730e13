#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// What a grid job says about where it goes. All that is wrong with it is an input_error with the cause alone.
namespace troupe::submit {

struct grid_resource {
  enum class kind : std::uint8_t { slurm, troupe };
  kind system = kind::slurm;
  /// Of another pool's gateway, without a last slash.
  std::string url = {};
};

/// Refuses each of HTCondor's other grid types by its name.
grid_resource parse_grid_resource(std::string_view text);

/// One spelling for all that mean the same.
std::string to_string(const grid_resource& resource);

/// The words of BatchExtraSubmitArgs, which quotes of either kind group. No shell ever reads them. Refuses
/// the options with which the job could not be followed.
std::vector<std::string> parse_sbatch_options(std::string_view text);

/// The partition in BatchQueue.
std::string parse_batch_queue(std::string_view text);

}  // namespace troupe::submit
