#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "actors/bridge/back_end.hpp"
#include "cli/client/client.hpp"
#include "cli/glidein/shape.hpp"
#include "runtime/system/file.hpp"

namespace troupe::cli::glidein {

/// Keeps as many glideins of one shape in Slurm as the waiting jobs would fill, up to a cap. It knows its own
/// by their names in Slurm, so a new factory carries on where an earlier one stopped.
class factory {
public:
  /// `folder` is shared with Slurm's nodes, and takes the glideins' codes and logs. Throws input_error if
  /// another factory of this pool and shape is using it.
  factory(client& gateway, shape wanted, std::int64_t cap, const std::filesystem::path& folder);

  /// Looks at Slurm and the pool, and acts. Returns whether a glidein is there or is wanted. Throws
  /// `bridge::unavailable` for what may pass, and another std::exception for what will not.
  bool tend();

  /// Cancels the glideins that have not started. The others leave by themselves.
  void close();

private:
  using clock = std::chrono::steady_clock;
  using slurm_job = actors::bridge::remote_state;
  struct code {
    std::string text;
    clock::time_point made;
  };

  /// Those that wait or run. It tells of each that has ended since the last look.
  std::vector<slurm_job> look_at_slurm();
  std::vector<classad::ad> look_at_pool();
  std::int64_t count_wanted(std::vector<classad::ad> present, std::int64_t most);
  void submit_one();
  void cancel_surplus(const std::vector<slurm_job>& live, std::int64_t surplus);
  void issue_code(const std::string& name);
  void cancel_unused_codes();
  void cancel_code(const std::string& name);
  std::filesystem::path code_file(const std::string& name) const { return folder_ / (name + ".code"); }

  client& gateway_;
  shape shape_;
  std::int64_t cap_;
  std::filesystem::path folder_;
  /// How the names of its glideins begin.
  std::string prefix_;
  descriptor lock_;
  std::filesystem::path program_ = std::filesystem::read_symlink("/proc/self/exe");
  /// A guess at first, and then the last real glidein's.
  classad::ad model_slot_;

  /// By name: the Slurm ids of the glideins that have not ended, and whether each has been seen in the pool.
  std::map<std::string, std::pair<std::string, bool>> known_;
  std::map<std::string, code> codes_;
  std::optional<clock::time_point> surplus_since_;
  int failures_in_a_row_ = 0;
  clock::time_point next_submission_;
};

}  // namespace troupe::cli::glidein
