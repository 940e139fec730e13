#include "runtime/dag/reports.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <array>
#include <iterator>

#include "runtime/system/text.hpp"

namespace troupe::dag {

namespace {

using enum node_status;

constexpr std::array<std::string_view, 8> status_names{"NOT_READY", "READY", "PRERUN", "SUBMITTED",
                                                       "POSTRUN",   "DONE",  "ERROR",  "FUTILE"};

std::string status_value(node_status status) {
  const auto number = static_cast<std::size_t>(status);
  return fmt::format("{}; /* \"STATUS_{}\" */", number, status_names[number]);
}

std::string string_literal(const std::string& text) {
  return to_string(classad::expr(text));
}

/// Graphviz and DAG files take the same escapes.
std::string in_quotes(std::string_view text) {
  std::string quoted = "\"";
  for (const char each : text) quoted.append(each == '"' || each == '\\' ? 1 : 0, '\\').append(1, each);
  return quoted + '"';
}

}  // namespace

std::string report_line(std::int64_t now, std::string_view text) {
  return fmt::format("{:%m/%d/%y %H:%M:%S} {}\n", fmt::localtime(static_cast<std::time_t>(now)),
                     one_line(text));
}

node_status reports::status_of(node_index node) const {
  constexpr std::array<node_status, phases> by_phase{waiting, ready, ready,  queued,
                                                     post,    done,  failed, futile};
  return under_way_.runs_pre_script(node) ? pre : by_phase[static_cast<std::size_t>(state_.phase_of(node))];
}

std::size_t reports::count(node_status of) const {
  if (of == pre) return under_way_.pre_scripts();
  if (of == ready) return state_.count(phase::pre) + state_.count(phase::submit) - count(pre);
  // The other statuses have their phases' numbers.
  return state_.count(static_cast<phase>(of));
}

classad::ad reports::attributes() const {
  const job_counts jobs = under_way_.all_jobs();
  return {{"DAG_NodesTotal", state_.rules().nodes.size()},
          {"DAG_NodesUnready", count(waiting)},
          {"DAG_NodesReady", count(ready)},
          {"DAG_NodesPrerun", count(pre)},
          {"DAG_NodesQueued", count(queued)},
          {"DAG_NodesPostrun", count(post)},
          {"DAG_NodesDone", count(done)},
          {"DAG_NodesFailed", count(failed)},
          {"DAG_NodesFutile", count(futile)},
          {"DAG_JobsIdle", jobs.idle},
          {"DAG_JobsRunning", jobs.running},
          {"DAG_JobsHeld", jobs.held},
          {"DAG_Status", static_cast<int>(state_.status())}};
}

std::string reports::table() const {
  return report_line(now_, fmt::format("Of {} nodes total:", state_.rules().nodes.size())) +
         report_line(now_, " Done     Pre   Queued    Post   Ready   Un-Ready   Failed") +
         report_line(now_, "  ===     ===      ===     ===     ===        ===      ===") +
         report_line(now_, fmt::format("{:5}   {:5}    {:5}   {:5}   {:5}      {:5}    {:5}", count(done),
                                       count(pre), count(queued), count(post), count(ready),
                                       count(waiting) + count(futile), count(failed))) +
         report_line(now_, fmt::format("{} job proc(s) currently held", under_way_.all_jobs().held));
}

std::string reports::rescue() const {
  const plan& rules = state_.rules();
  std::string failed_names;
  std::string commands;
  for (node_index index = 0; index < rules.nodes.size(); ++index) {
    const node& each = rules.nodes[index];
    const phase now = state_.phase_of(index);
    if (now == phase::failed) failed_names += each.name + ',';
    if (index == rules.final_node) continue;
    const bool needs_quotes = each.name.starts_with('"') || each.name.starts_with('\'') ||
                              each.name.ends_with('\\') || trim(each.name) != each.name;
    const std::string name = needs_quotes ? in_quotes(each.name) : each.name;
    // Such a node has let its children run, unless it was the end of the workflow that cut it short.
    const bool has_served =
        now == phase::failed && !state_.is_stopping() && state_.has_only_weak_children(index);
    if (now == phase::done || has_served) commands += fmt::format("DONE {}\n", name);
    if (each.retries > 0 && !rules.resets_retries) {
      commands += fmt::format("RETRY {} {}{}\n", name, each.retries - state_.retries_used(index),
                              each.unless_exit ? fmt::format(" UNLESS-EXIT {}", *each.unless_exit) : "");
    }
  }
  return fmt::format(
      "# Rescue DAG file, created after running\n#   the {} DAG file\n# Created {:%m/%d/%Y %H:%M:%S} UTC\n"
      "# Rescue DAG version: 2.1.0\n#\n# Total number of Nodes: {}\n# Nodes premarked DONE: {}\n"
      "# Nodes that failed: {}\n#   {}<ENDLIST>\n\n{}",
      one_line(rules.files.empty() ? "" : rules.files.front()), fmt::gmtime(static_cast<std::time_t>(now_)),
      rules.nodes.size(), count(done), count(failed), failed_names, commands);
}

std::string reports::node_statuses(bool has_ended) const {
  const plan& rules = state_.rules();
  std::vector<std::string> files;
  files.reserve(rules.files.size());
  for (const std::string& file : rules.files) files.push_back(string_literal(file));
  const job_counts all = under_way_.all_jobs();
  std::string text = fmt::format(
      "[\n  Type = \"DagStatus\";\n  DagFiles = {{\n    {}\n  }};\n  Timestamp = {};\n  DagStatus = {}\n"
      "  NodesTotal = {};\n  NodesDone = {};\n  NodesPre = {};\n  NodesQueued = {};\n  NodesPost = {};\n"
      "  NodesReady = {};\n  NodesUnready = {};\n  NodesFutile = {};\n  NodesFailed = {};\n"
      "  JobProcsHeld = {};\n  JobProcsIdle = {};\n]\n",
      fmt::join(files, ",\n    "), now_,
      status_value(!has_ended                ? queued
                   : state_.exit_code() == 0 ? done
                                             : failed),
      rules.nodes.size(), count(done), count(pre), count(queued), count(post), count(ready), count(waiting),
      count(futile), count(failed), all.held, all.idle + all.held);
  for (node_index index = 0; index < rules.nodes.size(); ++index) {
    const job_counts jobs = under_way_.jobs_of(index);
    const node_status status = status_of(index);
    const std::string details = status != queued   ? state_.failure_of(index)
                                : jobs.running > 0 ? "not_idle"
                                                   : "idle";
    fmt::format_to(std::back_inserter(text),
                   "[\n  Type = \"NodeStatus\";\n  Node = {};\n  NodeStatus = {}\n  StatusDetails = {};\n"
                   "  RetryCount = {};\n  JobProcsQueued = {};\n  JobProcsHeld = {};\n]\n",
                   string_literal(rules.nodes[index].name), status_value(status), string_literal(details),
                   state_.retries_used(index), jobs.idle + jobs.running + jobs.held, jobs.held);
  }
  return text + fmt::format("[\n  Type = \"StatusEnd\";\n  EndTime = {};\n  NextUpdate = {};\n]\n", now_,
                            has_ended ? 0 : now_ + rules.status->interval_seconds);
}

std::string reports::dot() const {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> looks{
      {{"I", "shape=ellipse"},
       {"I", "shape=ellipse"},
       {"Pre", "shape=ellipse style=dotted"},
       {"R", "shape=ellipse peripheries=2"},
       {"Post", "shape=ellipse style=dotted"},
       {"Done", "shape=ellipse style=bold"},
       {"E", "shape=box"},
       {"I", "shape=ellipse"}}};
  const plan& rules = state_.rules();
  std::string text = fmt::format("digraph DAG {{\n    label=\"DAGMan Job status at {:%c}\";\n{}\n",
                                 fmt::localtime(static_cast<std::time_t>(now_)), rules.dot->header);
  const auto out = std::back_inserter(text);
  const auto name_of = [&](node_index index) { return in_quotes(rules.nodes[index].name); };
  for (node_index index = 0; index < rules.nodes.size(); ++index) {
    const auto [mark, shape] = looks[static_cast<std::size_t>(status_of(index))];
    fmt::format_to(out, "    {} [{} label={}];\n", name_of(index), shape,
                   in_quotes(fmt::format("{} ({})", rules.nodes[index].name, mark)));
  }
  for (const dependency& each : rules.dependencies) {
    // Past this, the edges go through a point, which keeps the file linear in the plan.
    constexpr std::size_t widest = 10;
    if (each.parents.size() > widest && each.children.size() > widest) {
      const std::string point = fmt::format("\"+{}\"", &each - rules.dependencies.data());
      fmt::format_to(out, "    {} [shape=point];\n", point);
      for (const node_index parent : each.parents)
        fmt::format_to(out, "    {} -> {};\n", name_of(parent), point);
      for (const node_index child : each.children)
        fmt::format_to(out, "    {} -> {};\n", point, name_of(child));
      continue;
    }
    for (const node_index parent : each.parents) {
      for (const node_index child : each.children)
        fmt::format_to(out, "    {} -> {};\n", name_of(parent), name_of(child));
    }
  }
  return text + "}\n";
}

}  // namespace troupe::dag
