#pragma once

#include <string>
#include <vector>

#include "cli/client/client.hpp"
#include "runtime/config/settings.hpp"
#include "runtime/dag/request.hpp"
#include "runtime/submit/submission.hpp"

// The steps from DAG files to a queued workflow.
namespace troupe::cli {

struct workflow_order {
  /// Its folder and environment are filled in from this process.
  dag::request asked;
  /// Patterns for the variables to take along, beside the usual ones.
  std::vector<std::string> wanted_variables;
  std::vector<std::string> set_variables;
  /// Submit commands for the workflow's own job.
  std::vector<std::string> commands;
};

struct workflow_job {
  submit::submit_file description;
  std::string primary_path;
  std::string report_path;
  std::size_t nodes = 0;
  bool has_subdags = false;
  /// The rescue files that it will read and, if it fails, write. Either may be empty.
  std::string resumes_from;
  std::string rescue_path;
  std::vector<std::string> warnings;
};

/// Reads and checks the DAG files, as the server will. Throws input_error with the file and line.
workflow_job describe_workflow_job(workflow_order order, const config::settings& settings);

/// Refuses a workflow whose DAG file is running already.
submit_receipt post_workflow(const workflow_job& job, const config::settings& settings, client& node);

}  // namespace troupe::cli
