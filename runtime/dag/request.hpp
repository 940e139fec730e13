#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/dag/attributes.hpp"
#include "runtime/dag/plan.hpp"

// What `condor_submit_dag` was asked, and how a workflow's job carries that to the server.
namespace troupe::dag {

/// How deep SUBDAGs may nest, which ends a workflow that names itself.
inline constexpr int max_workflow_depth = 32;

struct request {
  /// Absolute. Relative paths start here.
  std::string folder;
  std::vector<std::string> files;
  /// NAME=VALUE, for scripts and for what submit files read of the environment.
  std::vector<std::string> environment;

  std::optional<int> max_jobs;
  std::optional<int> max_idle;
  std::optional<int> max_pre;
  std::optional<int> max_post;
  std::optional<int> max_hold;
  std::optional<bool> always_run_post;
  std::optional<bool> auto_rescue;
  std::optional<int> rescue_from;
  std::optional<bool> force;
  std::optional<bool> use_dag_dir;
  std::optional<int> depth;
  std::string rescue_file;
  std::string config_file;
  std::string outfile_dir;

  /// Absolute: the first DAG file, and where the workflow reports.
  std::string primary_path() const;
  std::string report_path() const;

  TROUPE_FIELDS(folder, files, environment, max_jobs, max_idle, max_pre, max_post, max_hold, always_run_post,
                auto_rescue, rescue_from, force, use_dag_dir, depth, rescue_file, config_file, outfile_dir)
};

/// The submit description of the workflow's job. `commands` are further lines, which win.
std::string submit_text(const request& asked, const std::vector<std::string>& commands);

/// The reverse, from that job's ad. Throws input_error.
request request_of(const classad::ad& job);

/// The limits in force: those of the job's ad, which `condor_qedit` may change, or else the configured ones.
throttles throttles_of(const classad::ad& job, throttles configured);

/// As the value of a submit command, this stands for exactly `text`.
std::string literal_text(std::string_view text);
/// The command that gives a job this string attribute.
std::string string_command(std::string_view attribute, const std::string& text);

/// Those of the `NAME=VALUE` entries whose name fits one of the patterns, which may hold `*`.
std::vector<std::string> variables_named(const std::vector<std::string>& entries,
                                         const std::vector<std::string>& patterns);
/// `NAME=VALUE;NAME=VALUE`, or with another delimiter at the start. Throws input_error.
std::vector<std::string> parse_variable_list(std::string_view text);

}  // namespace troupe::dag
