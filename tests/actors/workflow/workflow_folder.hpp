#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <boost/test/unit_test.hpp>

#include "actors/protocol/workflow_messages.hpp"
#include "runtime/classad/forms.hpp"
#include "runtime/dag/request.hpp"
#include "runtime/system/text.hpp"
#include "tests/actors/pool/checks.hpp"
#include "tests/scratch_folder.hpp"

namespace troupe::testing {

/// A workflow's files are real, while its jobs and scripts are the kit's. The folder has the submit file `s`
/// and the script `x`.
struct workflow_folder : scratch_folder {
  workflow_folder() {
    write("s", "executable = /bin/true\nqueue\n");
    write("x", "#!/bin/sh\n");
  }

  /// Writes w.dag, and gives what queues it.
  std::string describe(std::string_view text, dag::request asked = {}) const {
    write("w.dag", text);
    asked.folder = path();
    asked.files = {"w.dag"};
    return dag::submit_text(asked, {});
  }

  bool exists(const char* name) const { return std::filesystem::exists(path() / name); }
};

/// A JOB line for each name.
inline std::string jobs(std::string_view names) {
  std::string lines;
  for (const std::string& name : split_list(names)) lines += fmt::format("JOB {} s\n", name);
  return lines;
}

/// What has started, in order: each job's node, and each script's arguments.
inline std::string started(const pool& site) {
  std::vector<std::string> names;
  for (const auto& [job, order] : site.host.launches) {
    const auto node = classad::parse_ad(order.job_ad).string("DAGNodeName");
    names.push_back(
        node ? *node : fmt::to_string(fmt::join(order.arguments.begin() + 1, order.arguments.end(), ":")));
  }
  return fmt::to_string(fmt::join(names, " "));
}

/// The nodes whose jobs are in history, sorted.
inline std::string nodes_in_history(pool& site) {
  std::vector<std::string> names;
  for (const classad::ad& job : site.history()) {
    if (const auto name = job.string("DAGNodeName")) names.push_back(*name);
  }
  std::ranges::sort(names);
  return fmt::to_string(fmt::join(names, " "));
}

inline std::string node_states(pool& site, int workflow) {
  std::vector<std::string_view> states;
  const auto graph = site.call<actors::workflow_described>(actors::describe_workflow{workflow}).graph;
  states.reserve(graph->nodes.size());
  for (const auto& each : graph->nodes) states.push_back(each.state);
  return fmt::to_string(fmt::join(states, " "));
}

inline bool has_journal(pool& site) {
  bool found = false;
  site.store.read([&](const store::snapshot& view) {
    view.scan("w", "x", [&](std::string_view, std::string_view) { return !(found = true); });
  });
  site.settle();
  return found;
}

}  // namespace troupe::testing
