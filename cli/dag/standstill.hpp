#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/client/client.hpp"
#include "cli/progress/fit_report.hpp"
#include "cli/progress/pace.hpp"

namespace troupe::cli {

/// Why a workflow waits while none of its jobs and scripts runs, nor any of its SUBDAGs'.
struct standstill {
  /// Whole lines, about the first few.
  std::string held_jobs;
  progress::fit_report misfits;
  /// Only a person can make it go on.
  bool is_lasting = false;
};

/// Looks for that, in a small share of the node's time however often it is asked.
class standstill_watch {
public:
  standstill_watch(client& node, bool has_subdags) : node_(node), has_subdags_(has_subdags) {}

  /// `workflow` is its job's ad, just read. The result is empty if it goes on, or if no look is due.
  standstill look(const classad::ad& workflow);

private:
  standstill examine(const classad::ad& workflow);
  /// The workflow, and the running ones below it at any depth.
  std::vector<classad::ad> with_subdags(const classad::ad& workflow);

  client& node_;
  bool has_subdags_;
  classad::ad last_seen_;
  progress::clock::time_point last_look_;
  progress::clock::duration last_cost_{};
};

}  // namespace troupe::cli
