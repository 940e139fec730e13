#include "runtime/dag/request.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <climits>

#include "runtime/classad/words.hpp"
#include "runtime/config/macros.hpp"
#include "runtime/submit/arguments.hpp"
#include "runtime/submit/file_lists.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::dag {

namespace {

constexpr std::pair<const char*, std::optional<int> request::*> number_options[] = {
    {"DAGMan_MaxJobs", &request::max_jobs},
    {"DAGMan_MaxIdle", &request::max_idle},
    {"DAGMan_MaxPreScripts", &request::max_pre},
    {"DAGMan_MaxPostScripts", &request::max_post},
    {"DAGMan_MaxHoldScripts", &request::max_hold},
    {"DAGMan_DoRescueFrom", &request::rescue_from},
    {"DAGMan_Depth", &request::depth},
};
constexpr std::pair<const char*, std::optional<bool> request::*> truth_options[] = {
    {"DAGMan_AlwaysRunPost", &request::always_run_post},
    {"DAGMan_AutoRescue", &request::auto_rescue},
    {"DAGMan_Force", &request::force},
    {"DAGMan_UseDagDir", &request::use_dag_dir},
};
constexpr std::pair<const char*, std::string request::*> path_options[] = {
    {"DAGMan_RescueFile", &request::rescue_file},
    {"DAGMan_Config", &request::config_file},
    {"DAGMan_OutfileDir", &request::outfile_dir},
};

std::string replaced(std::string_view text, char wanted, std::string_view replacement) {
  std::string result;
  for (const char& each : text) result += each == wanted ? replacement : std::string_view(&each, 1);
  return result;
}

std::string quoted_words(const std::vector<std::string>& words) {
  return '"' + literal_text(replaced(classad::join_words(words), '"', "\"\"")) + '"';
}

void read_numbers(const classad::ad& job, request& asked) {
  for (const auto& [name, member] : number_options) {
    if (const auto number = job.integer(name))
      asked.*member = static_cast<int>(std::clamp<std::int64_t>(*number, 0, INT_MAX - 1));
  }
}

}  // namespace

std::string request::primary_path() const {
  return submit::path_from(folder, files.front());
}

std::string request::report_path() const {
  const std::string path = primary_path() + ".dagman.out";
  return outfile_dir.empty() ? path : submit::path_from(folder, outfile_dir) + path.substr(path.rfind('/'));
}

std::string literal_text(std::string_view text) {
  if (text.find_first_of("\r\n") != std::string_view::npos)
    throw input_error(fmt::format("'{}' cannot hold a line break", one_line(text)));
  return config::as_literal(text);
}

std::string string_command(std::string_view attribute, const std::string& text) {
  return fmt::format("MY.{} = {}", attribute,
                     literal_text(to_string(classad::expr(text), classad::syntax::old_style)));
}

std::string submit_text(const request& asked, const std::vector<std::string>& commands) {
  const std::string primary = asked.primary_path();
  std::vector<std::string> lines{
      "# Queues a workflow, which the queue server runs itself.",
      "universe = scheduler",
      "executable = condor_dagman",
      "transfer_executable = false",
      "MY.IsWorkflow = true",
      "arguments = " + quoted_words(asked.files),
      "environment = " + quoted_words(asked.environment),
      "initialdir = " + literal_text(asked.folder),
      "log = " + literal_text(primary + ".dagman.log"),
      "batch_name = " + literal_text(primary.substr(primary.rfind('/') + 1)) + "+$(Cluster)",
      string_command("DAGMan_File", primary)};
  for (const auto& [name, member] : number_options) {
    if (asked.*member) lines.push_back(fmt::format("MY.{} = {}", name, *(asked.*member)));
  }
  for (const auto& [name, member] : truth_options) {
    if (asked.*member) lines.push_back(fmt::format("MY.{} = {}", name, *(asked.*member)));
  }
  for (const auto& [name, member] : path_options) {
    if (!(asked.*member).empty()) lines.push_back(string_command(name, asked.*member));
  }
  lines.insert(lines.end(), commands.begin(), commands.end());
  return fmt::format("{}\nqueue\n", fmt::join(lines, "\n"));
}

request request_of(const classad::ad& job) {
  request asked;
  asked.folder = job.string("Iwd").value_or("/");
  asked.files = submit::arguments_of(job);
  asked.environment = submit::environment_of(job);
  if (asked.files.empty()) throw input_error("the arguments of the workflow's job name no DAG file");
  read_numbers(job, asked);
  for (const auto& [name, member] : truth_options) asked.*member = job.boolean(name);
  for (const auto& [name, member] : path_options) asked.*member = job.string(name).value_or("");
  return asked;
}

throttles throttles_of(const classad::ad& job, throttles configured) {
  request asked;
  read_numbers(job, asked);
  const auto [pre, post, hold] = configured.scripts;
  return {asked.max_jobs.value_or(configured.jobs),
          asked.max_idle.value_or(configured.idle_jobs),
          {asked.max_pre.value_or(pre), asked.max_post.value_or(post), asked.max_hold.value_or(hold)}};
}

std::vector<std::string> variables_named(const std::vector<std::string>& entries,
                                         const std::vector<std::string>& patterns) {
  std::vector<std::string> found;
  for (const std::string& entry : entries) {
    const std::string name = entry.substr(0, entry.find('='));
    const auto fits = [&](const std::string& each) { return ::fnmatch(each.c_str(), name.c_str(), 0) == 0; };
    // A job's ad can hold no line break.
    if (!name.empty() && name != entry && entry.find_first_of("\r\n") == std::string::npos &&
        std::ranges::any_of(patterns, fits)) {
      found.push_back(entry);
    }
  }
  return found;
}

std::vector<std::string> parse_variable_list(std::string_view text) {
  text = trim(text);
  const bool has_own_delimiter = text.find_first_of("!#$%&*+,-/:;<>?@^`|~") == 0;
  std::vector<std::string> entries = split_list(text, has_own_delimiter ? text.substr(0, 1) : ";");
  for (const std::string& entry : entries) {
    if (entry.starts_with('=') || entry.find('=') == std::string::npos)
      throw input_error(fmt::format("'{}' is not NAME=VALUE", entry));
  }
  return entries;
}

}  // namespace troupe::dag
