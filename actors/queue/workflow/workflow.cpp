#include "actors/queue/workflow/workflow.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "actors/queue/workflow/journal.hpp"
#include "runtime/classad/limits.hpp"
#include "runtime/classad/work.hpp"
#include "runtime/system/codec.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::queue {

namespace {

constexpr std::chrono::milliseconds workflow_report_gap{500};

std::shared_ptr<dag::progress> replay_journal(std::vector<std::string> records) {
  auto state = std::make_shared<dag::progress>(
      std::make_shared<const dag::plan>(dag::decode_plan(std::exchange(records.at(0), {}))));
  for (std::size_t at = 1; at < records.size(); ++at) state->apply(decode<dag::fact>(records[at]));
  state->take_changed();
  return state;
}

}  // namespace

void workflow::start() {
  const classad::work_allowance allowance(classad::max_evaluation_steps);
  const std::string& owner = row_->cluster->owner;
  reading_ = file_lane(services_->host, owner, world());
  scripts_.emplace(
      script_runs::place{services_->host, world(), owner, services_->settings.execute_folder, id()});
  try {
    // The cluster's ad, because no edit may make it another workflow.
    asked_ = dag::request_of(*row_->cluster->ad);
  } catch (const input_error& fault) {
    end_ = {1, {{"DAG_Error", fault.what()}}};
    return report_end();
  }
  files_.emplace(services_->host, owner, world(), asked_.report_path());
  say(fmt::format("Workflow {} {} {}", id(), resumes_ ? "goes on with" : "runs",
                  fmt::join(asked_.files, " ")));
  files_->flush();
  if (resumes_) {
    stage_ = stage::reading;
  } else {
    load();
  }
}

bool workflow::receive(const message& content) {
  const bool known =
      dispatch(content, this, &workflow::on_fact, &workflow::on_node_job, &workflow::on_lane,
               &workflow::on_reserved, &workflow::on_refusal, &workflow::on_script_event, &workflow::on_disk,
               &workflow::on_row, &workflow::on_stored, &workflow::on_journal, &workflow::on_draw,
               &workflow::on_close, &workflow::on_arrival, &workflow::on_submitted) ||
      content.get<jobs_changed>();
  advance();
  return known;
}

void workflow::wake() {
  if (paused_until_ && *paused_until_ <= now()) {
    paused_until_.reset();
    if (stage_ == stage::loading) load();
  }
  for (; !deferred_.empty() && deferred_.begin()->first <= now(); deferred_.erase(deferred_.begin()))
    due_->notice(deferred_.begin()->second);
  advance();
}

void workflow::load() {
  reading_.send(to_request({.load = {{asked_, services_->settings.workflow_knobs, unix_time()}}}));
}

void workflow::on_loaded(process::file_reply& reply) {
  if (reply.helper_lost && row_->status != job_status::removed) {
    paused_until_ = now() + orphan_pause;
  } else if (reply.failed) {
    fail(reply.failed.text);
  } else {
    stage_ = stage::reading;
    tell_desk(plan_made{std::move(reply.part.bytes)});
  }
}

void workflow::on_stored(const journal_stored& stored) {
  services_->store.read([post = world().own_mailbox(), id = id(), stored](const store::snapshot& view) {
    try {
      post(journal_read{replay_journal(read_journal(view, id, stored.records))});
    } catch (const std::exception& fault) {
      post(journal_read{nullptr, fault.what()});
    }
  });
}

void workflow::on_journal(journal_read& read) {
  const classad::work_allowance allowance(classad::max_evaluation_steps);
  if (!read.state) return fail("cannot read the workflow's progress: " + read.error);
  state_ = std::move(read.state);
  for (const dag::fact& news : std::exchange(early_facts_, {})) state_->apply(news);
  state_->take_changed();
  stage_ = stage::running;
  due_.emplace(*state_);
  limits_ = dag::throttles_of(row_->ad, rules().limits);
  for (dag::node_index node = 0; node < rules().nodes.size(); ++node) jobs_.follow(*state_, node);
  if (resumes_ && state_->count(dag::phase::pre) + state_->count(dag::phase::post) > 0)
    scripts_from_ = now() + orphan_pause;
  follow_status();
  remove_stopped_jobs();
}

void workflow::on_row(own_row_changed& changed) {
  const classad::work_allowance allowance(classad::max_evaluation_steps);
  const job_status before = std::exchange(row_, std::move(changed.row))->status;
  if (state_) limits_ = dag::throttles_of(row_->ad, rules().limits);
  if (row_->status == before) return;
  if (stage_ == stage::ended) return report_end();
  if (stage_ == stage::stuck) stage_ = stage::running;
  if (stage_ != stage::running) return;
  if (is_held()) say("The workflow is held");
  if (before == job_status::held && row_->status == job_status::idle) say("The workflow is released");
  if (before != job_status::idle || row_->status != job_status::running) follow_status();
}

/// Safe to repeat, so a restart needs to know nothing of how far it came.
void workflow::follow_status() {
  check_jobs();
  if (row_->status == job_status::removed) return propose({dag::fact::kind::removed});
  steer_all(is_held() ? job_action::hold : job_action::release);
  if (is_held()) scripts_->stop([](dag::node_index) { return true; });
}

void workflow::propose(dag::fact news) {
  ++proposed_;
  tell_desk(std::move(news));
}

void workflow::on_fact(const dag::fact& news) {
  if (!state_) return early_facts_.push_back(news);
  using enum dag::fact::kind;
  if (news.what != submitted && news.what != job_ended) --proposed_;
  const bool ends_launch =
      news.what == not_submitted || (news.what == submitted && launch_ && launch_->is_with_server);
  if (ends_launch && launch_ && launch_->node == news.node) launch_.reset();

  const bool was_stopping = state_->is_stopping();
  if (!state_->apply(news)) return;
  for (const dag::node_index node : state_->take_changed()) note_phase(node);
  follow_jobs(news);
  has_changed_ = true;
  if (news.what != removed && was_stopping == state_->is_stopping()) return;
  say(news.what == removed ? "The workflow is removed"
                           : fmt::format("Node {} aborts the workflow", name_of(news.node)));
  deferred_.clear();
  remove_stopped_jobs();
  scripts_->stop([this](dag::node_index node) { return state_->is_stopped(node); });
}

void workflow::note_phase(dag::node_index node) {
  due_->notice(node);
  jobs_.follow(*state_, node);
  const dag::phase entered = state_->phase_of(node);
  if (entered == dag::phase::queued) {
    const int retries = state_->retries_used(node);
    say(fmt::format("Node {} is submitted as cluster {}{}", name_of(node), state_->cluster_of(node),
                    retries > 0 ? fmt::format(", for retry {}", retries) : ""));
  }
  if (entered == dag::phase::done) say(fmt::format("Node {} is done", name_of(node)));
  if (entered == dag::phase::failed)
    say(fmt::format("ERROR: Node {} has failed: {}", name_of(node), state_->failure_of(node)));
}

/// Returns whether the reply is the last of an errand's. It then holds the whole answer.
bool workflow::gather_answer(process::file_reply& reply) {
  constexpr std::size_t most_bytes = std::size_t{1} << 30;
  answer_ += reply.part.bytes;
  if (answer_.size() > most_bytes) reply.failed = {0, "its files expand to more than 1 GiB"};
  if (!reply.failed && !reply.helper_lost && !reply.part.last) return false;
  reply.part.bytes = std::exchange(answer_, {});
  return true;
}

void workflow::on_lane(lane_reply& mail) {
  if (reading_.take(mail)) {
    if (!gather_answer(mail.reply)) return reading_.send(process::workflow_errand{});
    if (stage_ == stage::loading) return on_loaded(mail.reply);
    return on_expanded(mail.reply);
  }
  if (!files_->take(mail) || files_->is_writing()) return;
  if (stage_ == stage::rescuing) return on_rescued(mail.reply.failed);
  if (stage_ == stage::closing) report_end();
}

void workflow::on_disk(const await_disk& reached) {
  if (reached.number == last_wait) return write_rescue();
  launch_script(reached.number);
}

void workflow::advance() {
  if (stage_ == stage::running && !stands_still()) {
    start_scripts();
    submit_next();
    const bool is_through = is_idle() && state_->count(dag::phase::queued) == 0;
    if (is_through && state_->awaits_final()) {
      propose({dag::fact::kind::final_due});
    } else if (is_through) {
      stage_ = stage::settling;
      tell_desk(await_disk{last_wait});
    }
  }
  if (stage_ == stage::running) report();
  if (paused_until_) world().wake_at(*paused_until_);
  if (!deferred_.empty()) world().wake_at(deferred_.begin()->first);
}

/// It takes no further step until something happens to one of its jobs.
bool workflow::is_idle() const {
  return proposed_ == 0 && !launch_ && !paused_until_ && scripts_->empty() && deferred_.empty() &&
         now() >= scripts_from_;
}

void workflow::write_rescue() {
  const bool has_failed = state_->exit_code() != 0 || state_->status() == dag::workflow_status::removed;
  if (!has_failed || rules().rescue_path.empty()) return close(state_->exit_code());
  stage_ = stage::rescuing;
  files_->write({rules().rescue_path, reports().rescue()});
}

/// Without a rescue file the progress would be lost with the job, so the job stays.
void workflow::on_rescued(const process::failure& failed) {
  if (!failed) say("Wrote the rescue file " + rules().rescue_path);
  if (!failed || row_->status == job_status::removed) return close(state_->exit_code());
  stage_ = is_held() ? stage::running : stage::stuck;
  tell_desk(workflow_stuck{"Cannot write the rescue file: " + failed.text});
}

void workflow::fail(const std::string& cause) {
  say("ERROR: " + cause);
  close(1);
  end_->attributes = {{"DAG_Status", static_cast<int>(dag::workflow_status::error)}, {"DAG_Error", cause}};
}

void workflow::close(int exit_code) {
  stage_ = stage::closing;
  end_ = {exit_code};
  if (state_) {
    end_->attributes = reports().attributes();
    end_->graph = graph();
    files_->update_last(rules(), reports());
  }
  say(fmt::format("**** Workflow {} (condor_DAGMAN) EXITING WITH STATUS {}", id(), exit_code));
  files_->flush();
}

void workflow::report_end() {
  stage_ = stage::ended;
  tell_desk(*end_);
}

void workflow::report() {
  if (files_->is_writing() && !has_changed_) return;
  const time_point due = has_changed_ ? next_report_ : std::max(next_report_, next_picture_);
  if (due == time_point::max()) return;
  if (now() < due) return world().wake_at(due);
  next_report_ = now() + workflow_report_gap;
  if (has_changed_) {
    classad::ad counts = reports().attributes();
    counts.set("DAG_WaitsForJobs", is_idle());
    tell_desk(workflow_counted{std::move(counts)});
  }
  if (!files_->is_writing())
    next_picture_ = files_->update(rules(), reports(), std::exchange(has_changed_, false));
  if (has_changed_) world().wake_at(next_report_);
}

void workflow::say(std::string_view text) {
  files_->say(text);
  has_changed_ = true;
}

void workflow::tell_desk(message content) const {
  send(local(names::server), std::move(content), static_cast<std::uint64_t>(id()));
}

void workflow::on_draw(const draw_graph& request) {
  tell_desk(graph_drawn{request.asker, state_ ? graph() : nullptr});
}

std::shared_ptr<const workflow_graph> workflow::graph() const {
  constexpr std::array<std::string_view, 8> names{"waiting", "ready", "pre",    "queued",
                                                  "post",    "done",  "failed", "futile"};
  auto drawn = std::make_shared<workflow_graph>(workflow_graph{id(), row_->cluster->owner, end_.has_value()});
  const dag::reports present = reports();
  drawn->nodes.reserve(rules().nodes.size());
  for (dag::node_index node = 0; node < rules().nodes.size(); ++node) {
    const dag::job_counts jobs = jobs_of(node);
    const std::string_view state = jobs.held > 0 ? "held"
                                   : jobs.running > 0
                                       ? "running"
                                       : names[static_cast<std::size_t>(present.status_of(node))];
    drawn->nodes.push_back({name_of(node), state, state_->cluster_of(node), state_->retries_used(node),
                            rules().descriptions[rules().nodes[node].description].is_workflow,
                            state_->failure_of(node)});
  }
  drawn->dependencies.reserve(rules().dependencies.size());
  for (const dag::dependency& each : rules().dependencies)
    drawn->dependencies.push_back({each.parents, each.children});
  return drawn;
}

void workflow::on_close(const close_workflow&) {
  // After `condor_rm -forcex`, a FINAL node may still have jobs. Those of a workflow that moves go with it.
  if (state_ && row_->status == job_status::removed) steer_all(job_action::remove);
  stage_ = stage::ended;
  world().quit();
}

}  // namespace troupe::actors::queue
