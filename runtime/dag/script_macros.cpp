#include "runtime/dag/script_macros.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "runtime/system/text.hpp"

namespace troupe::dag {

namespace {

using std::to_string;

std::optional<std::string> common_macro(const std::string& name, const progress& state, node_index index,
                                        int workflow_id) {
  const node& rules = state.rules().nodes[index];
  if (name == "$NODE" || name == "$JOB") return rules.name;
  if (name == "$RETRY") return to_string(state.retries_used(index));
  if (name == "$MAX_RETRIES") return to_string(rules.retries);
  if (name == "$DAGID") return to_string(workflow_id);
  if (name == "$DAG_STATUS") return to_string(static_cast<int>(state.status()));
  if (name == "$NODE_COUNT") return to_string(state.rules().nodes.size());
  if (name == "$QUEUED_COUNT") return to_string(state.count(phase::queued));
  if (name == "$DONE_COUNT") return to_string(state.count(phase::done));
  if (name == "$FAILED_COUNT") return to_string(state.count(phase::failed));
  if (name == "$FUTILE_COUNT") return to_string(state.count(phase::futile));
  return std::nullopt;
}

std::string exit_code_list(const node_try& jobs) {
  std::vector<std::string> parts;
  parts.reserve(jobs.codes.size());
  for (const auto code : jobs.codes) parts.push_back(code && *code != return_removed ? to_string(*code) : "");
  return fmt::to_string(fmt::join(parts, ","));
}

std::string distinct_exit_codes(const node_try& jobs, bool with_counts) {
  std::map<int, std::size_t> counts;
  for (const auto code : jobs.codes) {
    if (code && *code != return_removed) ++counts[*code];
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [code, count] : counts)
    parts.push_back(with_counts ? fmt::format("{}:{}", code, count) : to_string(code));
  return fmt::to_string(fmt::join(parts, ","));
}

std::optional<std::string> post_macro(const std::string& name, const progress& state, node_index index) {
  const node_try& jobs = state.try_of(index);
  const int cluster = jobs.codes.empty() ? -1 : state.cluster_of(index);
  if (name == "$RETURN") return to_string(jobs.job_return);
  if (name == "$PRE_SCRIPT_RETURN") return to_string(jobs.pre_return);
  if (name == "$SUCCESS") return jobs.job_return == 0 ? "True" : "False";
  if (name == "$CLUSTERID") return to_string(cluster);
  if (name == "$JOBID") return fmt::format("{}.{}", cluster, std::ssize(jobs.codes) - 1);
  if (name == "$JOB_COUNT") return to_string(jobs.codes.size());
  if (name == "$JOB_ABORT_COUNT")
    return to_string(std::ranges::count(jobs.codes, std::optional(return_removed)));
  if (name == "$EXIT_CODES") return distinct_exit_codes(jobs, false);
  if (name == "$EXIT_CODE_COUNTS") return distinct_exit_codes(jobs, true);
  if (name == "$EXIT_CODE_LIST") return exit_code_list(jobs);
  return std::nullopt;
}

}  // namespace

std::vector<std::string> script_words(const progress& state, node_index node, script_kind kind,
                                      int workflow_id) {
  std::vector<std::string> words = state.rules().script_of(node, kind).words;
  for (std::string& word : words) {
    if (!word.starts_with('$')) continue;
    const std::string name = to_upper(word);
    auto value = common_macro(name, state, node, workflow_id);
    if (!value && kind == script_kind::post) value = post_macro(name, state, node);
    if (value) word = std::move(*value);
  }
  return words;
}

}  // namespace troupe::dag
