#include "actors/node/supervisor.hpp"

#include <fmt/format.h>

namespace troupe::actors::node {

void supervisor::start() {
  last_job_seen_ = now();
  for (const role_recipe& recipe : recipes_) start_role(recipe);
  wake();
}

bool supervisor::receive(const message& content) {
  return dispatch(content, this, &supervisor::on_role_ended, &supervisor::on_stop,
                  &supervisor::on_role_stopped, &supervisor::on_fail, &supervisor::on_summary,
                  &supervisor::on_activity);
}

void supervisor::start_role(const role_recipe& recipe) {
  role_state& state = roles_[recipe.which];
  state.started = now();
  state.restart_at.reset();
  stage_.start_role(recipe.which, recipe.cast());
}

void supervisor::on_role_ended(const role_ended& ended) {
  if (stop_deadline_) return;
  role_state& state = roles_[ended.which];
  state.quick_failures = now() - state.started < stable_after ? state.quick_failures + 1 : 1;
  if (state.quick_failures >= most_quick_failures) {
    return finish(fmt::format("the role {} keeps failing; its log has the cause", to_string(ended.which)));
  }
  world().log(fmt::format("The role {} has failed, and will start again", to_string(ended.which)));
  world().wake_at(state.restart_at.emplace(now() + restart_delay));
}

void supervisor::wake() {
  if (stop_deadline_) {
    if (now() < *stop_deadline_) return world().wake_at(*stop_deadline_);
    world().log("Stopping without waiting any longer for the roles");
    return finish(std::nullopt);
  }
  for (const role_recipe& recipe : recipes_) {
    const std::optional<time_point> due = roles_[recipe.which].restart_at;
    if (due && now() < *due) {
      world().wake_at(*due);
    } else if (due) {
      start_role(recipe);
      if (recipe.which == role::schedd) send(local(names::gateway), server_restarted{});
    }
  }
  if (!options_.idle_timeout) return;
  if (now() >= next_idle_check_) {
    next_idle_check_ = now() + *options_.idle_timeout / 4;
    send(local(names::server), summarize_queue{});
  }
  world().wake_at(next_idle_check_);
}

void supervisor::on_summary(const queue_summary& summary) {
  if (std::exchange(last_seq_, summary.newest_seq) != summary.newest_seq || summary.all.sum() > 0)
    last_job_seen_ = now();
  if (now() - last_job_seen_ >= *options_.idle_timeout) send(local(names::gateway), ask_activity{});
}

void supervisor::on_activity(const gateway_activity& activity) {
  if (activity.quiet_for < *options_.idle_timeout) return;
  stage_.end_role(
      role::gateway);  // A client that comes now must start a new pool, and not leave its jobs with this one.
  on_stop({"there has been no job and no client for a while"});
}

void supervisor::on_stop(const stop_node& order) {
  if (stop_deadline_) return;
  world().log("Stopping: " + order.cause);
  world().wake_at(stop_deadline_.emplace(now() + options_.stop_timeout));
  for (const role_recipe& recipe : recipes_) {
    if (roles_[recipe.which].restart_at) continue;
    for (const std::string& name : recipe.stopped_in_order) {
      winding_down_.insert(name);
      send(local(name), stop_role{});
    }
  }
  if (winding_down_.empty()) finish(std::nullopt);
}

void supervisor::on_role_stopped(const role_stopped&) {
  winding_down_.erase(sender().name);
  if (winding_down_.empty()) finish(std::nullopt);
}

void supervisor::on_fail(const fail_node& failure) {
  finish(failure.cause);
}

void supervisor::finish(std::optional<std::string> failure) {
  world().log(failure ? "ERROR: " + *failure : "Stopped");
  for (const role_recipe& recipe : recipes_) stage_.end_role(recipe.which);
  options_.finished(std::move(failure));
  world().quit();
}

}  // namespace troupe::actors::node
