#include <fmt/format.h>

#include <utility>

#include "actors/queue/workflow/node_submission.hpp"
#include "actors/queue/workflow/workflow.hpp"
#include "runtime/system/codec.hpp"

namespace troupe::actors::queue {

void workflow::submit_next() {
  if (launch_ || paused_until_) return;
  const std::size_t waiting = jobs_.totals().idle + jobs_.totals().held;
  if (limits_.idle_jobs > 0 && waiting >= static_cast<std::size_t>(limits_.idle_jobs)) return;
  if (const auto node = due_->take_submission(limits_.jobs)) {
    launch_ = {*node};
    expand();
  }
}

void workflow::expand() {
  const dag::node_index node = launch_->node;
  const dag::node& own = rules().nodes[node];
  const std::string& owner = row_->cluster->owner;
  if (!launch_->cluster && need_clusters_.contains(own.description))
    return send(local(names::server), reserve_cluster{{owner}});
  reading_.send(to_request({.expand = {{.asked = asked_,
                                        .knobs = services_->settings.workflow_knobs,
                                        .now = unix_time(),
                                        .owner = owner,
                                        .folder = rules().folders[own.folder],
                                        .source = rules().descriptions[own.description],
                                        .variables = node_variables(*state_, node, *row_),
                                        .is_retry = state_->retries_used(node) > 0,
                                        .cluster = launch_->cluster}}}));
}

void workflow::on_reserved(const cluster_reserved& reserved) {
  launch_->cluster = reserved.cluster;
  expand();
}

void workflow::on_expanded(process::file_reply& reply) {
  const dag::node_index node = launch_->node;
  if (!may_start(node) || state_->phase_of(node) != dag::phase::submit) return drop_launch();
  if (reply.failed)
    return on_refusal(
        {reply.helper_lost ? refusal::kind::unavailable : refusal::kind::invalid, reply.failed.text});
  dag::node_jobs made;
  try {
    made = decode<dag::node_jobs>(reply.part.bytes);
  } catch (const std::exception& fault) {
    return on_refusal({refusal::kind::invalid, fault.what()});
  }
  if (made.needs_cluster) {
    need_clusters_.insert(rules().nodes[node].description);
    return expand();
  }
  pass_on(made.warnings);
  submit_jobs request = node_submission(std::move(made), *state_, node, *row_);
  request.reserved_cluster = launch_->cluster;
  launch_->is_with_server = true;
  tell_desk(std::move(request));
}

void workflow::pass_on(const std::vector<std::string>& warnings) {
  constexpr std::size_t most_warnings = 100;
  for (const std::string& text : warnings) {
    if (warnings_said_.size() < most_warnings && warnings_said_.insert(text).second) say("Warning: " + text);
  }
}

void workflow::on_refusal(const refusal& refused) {
  if (!launch_) return;
  if (refused.why != refusal::kind::unavailable)
    return propose({.what = dag::fact::kind::not_submitted, .node = launch_->node, .cause = refused.cause});
  say(fmt::format("Node {} must wait: {}", name_of(launch_->node), refused.cause));
  tell_desk(submission_put_off{});
  paused_until_ = now() + orphan_pause;
  drop_launch();
}

void workflow::drop_launch() {
  due_->notice(std::exchange(launch_, std::nullopt)->node);
}

void workflow::on_node_job(const node_job_changed& changed) {
  if (stage_ != stage::running || !jobs_.nodes().contains(changed.node)) return;
  jobs_.set(changed.node, changed.id, changed.status);
  has_changed_ = true;
  if (!changed.is_newly_held) return;
  say(fmt::format("Job {} of node {} is held", to_string(changed.id), name_of(changed.node)));
  if (rules().nodes[changed.node].has(dag::script_kind::hold)) hold_scripts_.insert(changed.node);
}

/// The workflow may have been held, released or stopped while they were on their way.
void workflow::on_arrival(const node_jobs_arrived& arrived) {
  if (stage_ != stage::running || !jobs_.nodes().contains(arrived.node)) return;
  steer(state_->must_remove_jobs(arrived.node) ? job_action::remove
        : is_held()                            ? job_action::hold
                                               : job_action::release,
        {arrived.node});
}

void workflow::follow_jobs(const dag::fact& news) {
  if (news.what == dag::fact::kind::job_ended) {
    jobs_.set(news.node, {news.cluster, news.number}, job_status::completed);
    if (news.code != 0) {
      say(fmt::format("Job {}.{} of node {} has ended with {}", news.cluster, news.number, name_of(news.node),
                      news.code));
    }
  } else if (news.what != dag::fact::kind::submitted) {
    return;
  }
  if (state_->must_remove_jobs(news.node)) {
    if (jobs_.begin_removal(news.node)) steer(job_action::remove, {news.node});
  } else if (news.what == dag::fact::kind::submitted && is_held()) {
    steer(job_action::hold, {news.node});
  }
}

void workflow::remove_stopped_jobs() {
  std::vector<dag::node_index> stopped;
  for (const auto& [node, jobs] : jobs_.nodes()) {
    if (state_->must_remove_jobs(node) && jobs_.begin_removal(node)) stopped.push_back(node);
  }
  steer(job_action::remove, stopped);
}

void workflow::check_jobs() {
  check_node_jobs request;
  for (const auto& [node, jobs] : jobs_.nodes()) {
    for (std::size_t proc = 0; proc < jobs.statuses.size(); ++proc) {
      if (jobs.statuses[proc] != job_status::completed)
        request.jobs.emplace_back(node, job_id{jobs.cluster, static_cast<int>(proc)});
    }
  }
  if (!request.jobs.empty()) tell_desk(std::move(request));
}

void workflow::steer_all(job_action action) {
  std::vector<dag::node_index> nodes;
  nodes.reserve(jobs_.nodes().size());
  for (const auto& [node, jobs] : jobs_.nodes()) nodes.push_back(node);
  steer(action, nodes);
}

/// A release leaves alone the jobs that are held for reasons of their own.
void workflow::steer(job_action action, const std::vector<dag::node_index>& nodes) {
  static const classad::expr held_along =
      classad::parse_expr(fmt::format("HoldReasonCode == 1 && HoldReasonSubCode == {}", held_with_workflow));
  static const classad::expr unfinished = classad::parse_expr("JobStatus != 4");
  if (nodes.empty()) return;
  change_jobs command{.by = {row_->cluster->owner},
                      .action = action,
                      .reason = fmt::format("via workflow {}", id()),
                      .subcode = held_with_workflow};
  for (const dag::node_index node : nodes) {
    command.select.push_back({.id = id_pattern{state_->cluster_of(node)},
                              .constraint = action == job_action::release ? held_along : unfinished});
  }
  send(local(names::server), std::move(command));
}

}  // namespace troupe::actors::queue
