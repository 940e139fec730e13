#include "cli/dag/run_workflow.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <set>
#include <utility>

#include "cli/client/destination.hpp"
#include "cli/client/reply.hpp"
#include "cli/dag/standstill.hpp"
#include "cli/dag/workflow_job.hpp"
#include "cli/output/job_views.hpp"
#include "cli/progress/follower.hpp"
#include "cli/progress/wording.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

using namespace std::chrono_literals;
using progress::command_text;
using progress::path_text;

class workflow_follower {
public:
  workflow_follower(client& node, const workflow_job& job, std::int64_t id, std::int64_t seq)
      : node_(node), job_(job), id_(id), feed_(node.follow(seq)), watch_(node, job.has_subdags) {}

  int follow() {
    const auto began = progress::clock::now();
    try {
      for (look(); !has_ended() && !is_stalled() && progress::interruption() == 0; look()) {
        explain_misfits();
        display_.show(nodes(), progress::clock::now());
        await_news();
      }
    } catch (const std::exception&) {
      display_.close(nodes(), progress::clock::now());
      display_.say(how_to_go_on());
      throw;
    }
    display_.close(nodes(), progress::clock::now());
    if (!has_ended()) return leave();
    fmt::print("{} of {} nodes done in {}.\n{}", count("DAG_NodesDone"), job_.nodes,
               progress::span_text(progress::clock::now() - began), failures());
    if (status_of(ad_) == job_status::completed && ad_.integer("ExitCode") == 0) return 0;
    if (status_of(ad_) == job_status::removed) fmt::print("The workflow was removed.\n");
    if (const auto cause = ad_.string("DAG_Error")) {
      fmt::print("{}\n", one_line(*cause));
    } else if (!job_.rescue_path.empty()) {
      fmt::print("Run it again to go on from {}.\n", path_text(job_.rescue_path));
    }
    fmt::print("The details are in {}.\n", path_text(job_.report_path));
    return static_cast<int>(std::clamp<std::int64_t>(ad_.integer("ExitCode").value_or(1), 1, 255));
  }

private:
  std::int64_t count(const char* attribute) const { return ad_.integer(attribute).value_or(0); }

  /// While the node is away, the feed waits for it, and gives up in the end.
  void look() {
    try {
      if (std::exchange(has_lost_events_, false)) feed_ = node_.follow(node_.node(true).seq);
      ad_ = node_.request({"GET", fmt::format("/v1/jobs/{}.0", id_)});
      standstill_ = watch_.look(ad_);
      is_away_ = false;
    } catch (const no_node&) {
      if (!std::exchange(is_away_, true))
        display_.say("The node has gone away. Waiting for it to come back.\n");
    }
  }

  /// The counts change without an event of the workflow's job, so this waits only a moment.
  void await_news() {
    const auto until = progress::clock::now() + 250ms;
    try {
      while (const auto event = feed_.next(std::chrono::ceil<std::chrono::milliseconds>(
                 std::max(until - progress::clock::now(), progress::clock::duration::zero())))) {
        if (event->cluster == id_ || progress::clock::now() >= until) return;
      }
    } catch (const feed_behind&) {
      has_lost_events_ = true;
    }
  }

  bool has_ended() const {
    return status_of(ad_) == job_status::completed ||
           (status_of(ad_) == job_status::removed && !ad_.contains("EngagedSince"));
  }

  /// Only a person can make it go on.
  bool is_stalled() const { return status_of(ad_) == job_status::held || standstill_.is_lasting; }

  void explain_misfits() {
    bool is_news = false;
    for (const std::string& topic : standstill_.misfits.topics()) is_news |= said_.insert(topic).second;
    if (is_news) display_.say(standstill_.misfits.text());
  }

  progress::counts nodes() const {
    progress::counts all{.held = std::min(count("DAG_JobsHeld"), count("DAG_NodesQueued")),
                         .succeeded = count("DAG_NodesDone"),
                         .failed = count("DAG_NodesFailed")};
    all.running = std::min(count("DAG_JobsRunning"), count("DAG_NodesQueued") - all.held) +
                  count("DAG_NodesPrerun") + count("DAG_NodesPostrun");
    all.idle = std::max<std::int64_t>(static_cast<std::int64_t>(job_.nodes) - all.total(), 0);
    return all;
  }

  std::string failures() const {
    if (count("DAG_NodesFailed") == 0) return {};
    std::string lines = fmt::format("{} failed, and {} could not run because of that.\n",
                                    count("DAG_NodesFailed"), count("DAG_NodesFutile"));
    const net::response answer = node_.fetch({"GET", fmt::format("/v1/workflows/{}", id_)});
    if (answer.status != 200) return lines;  // The node has restarted since, and forgotten it.
    const classad::ad graph = body_of(answer);
    std::int64_t listed = 0;
    for (const classad::ad& each : nested_ads(graph, "nodes")) {
      if (each.string("state") != "failed" || ++listed > most_listed) continue;
      lines += fmt::format("  {}: {}\n", one_line(each.string("name").value_or("")),
                           one_line(each.string("error").value_or("")));
    }
    return lines;
  }

  int leave() const {
    if (status_of(ad_) == job_status::held) {
      fmt::print("The workflow is held: {}\n", one_line(ad_.string("HoldReason").value_or("")));
    } else {
      fmt::print("{}{}", standstill_.held_jobs, standstill_.misfits.text());
    }
    fmt::print("Stopped watching, with the workflow still in the queue. Nothing was cancelled.\n{}",
               how_to_go_on());
    return progress::interruption() == 0 ? 1 : 128 + progress::interruption();
  }

  std::string how_to_go_on() const {
    const std::string id = std::to_string(id_);
    return fmt::format("  To look:   {}\n  To cancel: {}\n", command_text("q -dag", {id}),
                       command_text("rm", {id}));
  }

  static constexpr std::int64_t most_listed = 10;

  client& node_;
  const workflow_job& job_;
  std::int64_t id_;
  event_feed feed_;
  bool has_lost_events_ = false;
  bool is_away_ = false;
  classad::ad ad_;
  standstill_watch watch_;
  standstill standstill_;
  progress::display display_{stderr, progress::display_choice::for_this_terminal()};
  std::set<std::string> said_;
};

}  // namespace

bool is_workflow_file(std::string_view name) {
  return to_lower(name).ends_with(".dag");
}

int run_workflow(const std::vector<std::string>& operands) {
  if (operands.size() > 1)
    throw input_error(fmt::format("a workflow is run alone, without '{}'", operands[1]));
  const config::settings settings = config::settings::load("SUBMIT");
  const workflow_job job = describe_workflow_job({.asked = {.files = operands}}, settings);
  std::ranges::for_each(job.warnings, warn);
  client node = connect(settings);

  progress::catch_interrupts();
  const std::int64_t seq = node.node(true).seq;
  const submit_receipt receipt = post_workflow(job, settings, node);
  std::ranges::for_each(receipt.warnings, warn);
  fmt::print("Submitted a workflow of {} node{} as cluster {}.\n", job.nodes, job.nodes == 1 ? "" : "s",
             receipt.cluster);
  if (!job.resumes_from.empty()) fmt::print("It goes on from {}.\n", path_text(job.resumes_from));
  std::fflush(stdout);
  return workflow_follower(node, job, receipt.cluster, seq).follow();
}

}  // namespace troupe::cli
