#include "cli/dag/workflow_job.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "cli/submission.hpp"
#include "runtime/dag/knobs.hpp"
#include "runtime/dag/load.hpp"
#include "runtime/submit/arguments.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

std::vector<std::string> workflow_environment(const workflow_order& order, const config::settings& settings) {
  std::vector<std::string> patterns = split_list(
      "TROUPE_CONFIG CONDOR_CONFIG XDG_STATE_HOME _CONDOR_* PATH PYTHONPATH PERL* PEGASUS_* TZ HOME USER "
      "LANG "
      "LC_ALL BEARER_TOKEN BEARER_TOKEN_FILE");
  for (const std::string& each : settings.list("DAGMAN_MANAGER_JOB_APPEND_GETENV"))
    patterns.push_back(iequals(each, "true") ? "*" : each);
  patterns.insert(patterns.end(), order.wanted_variables.begin(), order.wanted_variables.end());
  std::vector<std::string> entries = dag::variables_named(config::own_environment(), patterns);
  entries.insert(entries.end(), order.set_variables.begin(), order.set_variables.end());
  submit::drop_repeated_variables(entries);
  return entries;
}

template <class Item>
void put_in_front(std::vector<Item>& items, const std::vector<Item>& first) {
  items.insert(items.begin(), first.begin(), first.end());
}

}  // namespace

workflow_job describe_workflow_job(workflow_order order, const config::settings& settings) {
  dag::request& asked = order.asked;
  asked.folder = std::filesystem::current_path();
  asked.environment = workflow_environment(order, settings);
  dag::loaded found = dag::load(asked, dag::knob_text(settings));

  // The command line wins over the DAG file.
  put_in_front(order.wanted_variables, found.wanted_variables);
  put_in_front(order.set_variables, found.set_variables);
  put_in_front(order.commands, found.job_commands);
  asked.environment = workflow_environment(order, settings);

  const std::string report_folder = std::filesystem::path(asked.report_path()).parent_path();
  if (::access(report_folder.c_str(), W_OK) != 0) throw_errno("cannot write in the folder " + report_folder);
  return {.description = {.bytes = dag::submit_text(asked, order.commands),
                          .name = asked.files.front() + ".condor.sub",
                          .warn_of_unused = false},
          .primary_path = asked.primary_path(),
          .report_path = asked.report_path(),
          .nodes = found.made.nodes.size(),
          .has_subdags = std::ranges::any_of(found.made.descriptions, &dag::description::is_workflow),
          .resumes_from = found.rescue.read,
          .rescue_path = found.rescue.written,
          .warnings = std::move(found.warnings)};
}

submit_receipt post_workflow(const workflow_job& job, const config::settings& settings, client& node) {
  const job_query running{.owners = {node.node().user},
                          .constraint = "IsWorkflow && JobStatus != 4",
                          .projection = {"ClusterId", "DAGMan_File"}};
  node.queue(running, [&](const classad::ad& other) {
    std::error_code either_is_gone;
    if (!std::filesystem::equivalent(other.string("DAGMan_File").value_or(""), job.primary_path,
                                     either_is_gone))
      return true;
    throw input_error(fmt::format("{} is in the queue already, as job {}.0. Wait for it, or remove it",
                                  job.primary_path, other.integer("ClusterId").value_or(0)));
  });
  return post(prepare(job.description, settings, node), node);
}

}  // namespace troupe::cli
