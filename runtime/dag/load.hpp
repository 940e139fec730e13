#pragma once

#include <string>
#include <vector>

#include "runtime/dag/plan.hpp"
#include "runtime/dag/request.hpp"
#include "runtime/dag/rescue.hpp"

namespace troupe::dag {

struct loaded {
  plan made;
  rescue_files rescue;
  /// For the workflow's own job: SET_JOB_ATTR as submit commands, and what ENV asks for.
  std::vector<std::string> job_commands;
  std::vector<std::string> wanted_variables;
  std::vector<std::string> set_variables;
  std::vector<std::string> warnings;
};

/// Reads and checks a workflow's files and its rescue file, in time and memory linear in their size. It
/// blocks, and changes no file. `site_knobs` is a `knob_text`. Every fault is an input_error with its file
/// and line.
loaded load(const request& asked, const std::string& site_knobs);

}  // namespace troupe::dag
