#include "actors/node/supervisor.hpp"

#include <fmt/format.h>

namespace troupe::actors::node {

void supervisor::start() {
  run_ = fmt::format("{:016x}", world().random());
  if (options_.shown) {
    for (shared_ad& ad : options_.shown->report.ads) {
      classad::ad marked = *ad;
      marked.set("TroupeRun", run_);
      ad = share(std::move(marked));
    }
  }
  last_job_seen_ = now();
  for (const role_recipe& recipe : recipes_) start_role(recipe);
  wake();
}

bool supervisor::receive(const message& content) {
  return dispatch(content, this, &supervisor::on_role_ended, &supervisor::on_stop,
                  &supervisor::on_role_stopped, &supervisor::on_fail, &supervisor::on_summary,
                  &supervisor::on_activity, &supervisor::on_resend, &supervisor::on_order,
                  &supervisor::on_successor_checked, &supervisor::on_machine_emptied,
                  &supervisor::on_handed_over);
}

void supervisor::start_role(const role_recipe& recipe) try {
  role_state& state = roles_[recipe.which];
  state.started = now();
  state.restart_at.reset();
  state.machines.clear();
  std::vector<named_actor> cast = recipe.cast();
  for (const named_actor& part : cast) {
    auto* machine = dynamic_cast<heir*>(part.rules.get());
    if (machine) state.machines.push_back(part.name);
    if (!machine || !options_.restarts) continue;
    if (const auto estate = options_.restarts->inherited.extract(part.name))
      machine->inherit(estate.mapped(), *options_.restarts->host);
  }
  stage_.start_role(recipe.which, std::move(cast));
  if (recipe.which == role::collector && options_.shown) {
    send(local(names::collector), options_.shown->terms);
    next_report_ = now();
  }
} catch (const std::exception& fault) {
  // If this actor ended of it, nothing could stop the node.
  world().log(fmt::format("ERROR: cannot start the role {}: {}", to_string(recipe.which), fault.what()));
  send(world().self(), role_ended{recipe.which});
}

void supervisor::on_role_ended(const role_ended& ended) {
  if (stop_deadline_) return stop_waiting_for(ended.which);
  if (switching_off_) return on_stop({fmt::format("the role {} has failed", to_string(ended.which))});
  role_state& state = roles_[ended.which];
  state.quick_failures = now() - state.started < stable_after ? state.quick_failures + 1 : 1;
  if (state.quick_failures >= most_quick_failures) {
    return finish(fmt::format("the role {} keeps failing; its log has the cause", to_string(ended.which)));
  }
  world().log(fmt::format("The role {} has failed, and will start again", to_string(ended.which)));
  world().wake_at(state.restart_at.emplace(now() + restart_delay));
}

/// It has failed while the node stops or restarts, so it will answer nothing.
void supervisor::stop_waiting_for(role failed) {
  role_state& state = roles_[failed];
  state.restart_at = time_point::max();
  const auto strike = [](std::set<std::string>& awaited, const auto& names) {
    const bool awaited_any = !awaited.empty();
    for (const auto& name : names) awaited.erase(name);
    return awaited_any && awaited.empty();
  };
  if (strike(handing_over_, state.machines)) return finish_handing_over();
  for (const role_recipe& recipe : recipes_) {
    if (recipe.which == failed && strike(winding_down_, recipe.stopped_in_order)) return finish(std::nullopt);
  }
}

void supervisor::wake() {
  if (stop_deadline_ && now() >= *stop_deadline_) {
    world().log("Going on without waiting any longer for the roles");
    if (std::exchange(handing_over_, {}).empty()) return finish(std::nullopt);
    world().wake_at(stop_deadline_.emplace(now() + options_.stop_timeout));
    return finish_handing_over();
  }
  if (stop_deadline_) {
    world().wake_at(*stop_deadline_);
  } else {
    restart_due_roles();
    if (options_.shown && now() >= next_report_) on_resend({});
    if (options_.shown) world().wake_at(next_report_);
    if (options_.idle_timeout && now() >= next_idle_check_) {
      next_idle_check_ = now() + *options_.idle_timeout / 4;
      send(local(names::server), summarize_queue{});
    }
    if (options_.idle_timeout) world().wake_at(next_idle_check_);
  }
  follow_orders();
}

void supervisor::restart_due_roles() {
  for (const role_recipe& recipe : recipes_) {
    const std::optional<time_point> due = roles_[recipe.which].restart_at;
    if (due && now() < *due) {
      world().wake_at(*due);
    } else if (due) {
      start_role(recipe);
      if (recipe.which == role::schedd) send(local(names::gateway), server_restarted{});
    }
  }
}

void supervisor::on_resend(const resend_report&) {
  if (!options_.shown) return;
  next_report_ = now() + report_interval;
  send(options_.shown->collector, options_.shown->report);
}

void supervisor::on_summary(const queue_summary& summary) {
  if (std::exchange(last_seq_, summary.newest_seq) != summary.newest_seq || summary.all.sum() > 0)
    last_job_seen_ = now();
  if (now() - last_job_seen_ >= *options_.idle_timeout) send(local(names::gateway), ask_activity{});
}

void supervisor::on_activity(const gateway_activity& activity) {
  if (activity.quiet_for < *options_.idle_timeout) return;
  // A client that comes now must start a new pool, and not leave its jobs with this one.
  stage_.end_role(role::gateway);
  on_stop({"there has been no job and no client for a while"});
}

void supervisor::on_stop(const stop_node& order) {
  if (stop_deadline_ && !estates_) return;
  world().log("Stopping: " + order.cause);
  // Machines that are handing over can no longer wind down. Their keepers end with the process.
  if (std::exchange(estates_, std::nullopt)) return finish(std::nullopt);
  world().wake_at(stop_deadline_.emplace(now() + options_.stop_timeout));
  wind_down({role::negotiator, role::startd, role::schedd});
}

void supervisor::wind_down(role_set chosen) {
  for (const role_recipe& recipe : recipes_) {
    if (!chosen.contains(recipe.which) || roles_[recipe.which].restart_at) continue;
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
  if (estates_ && !failure) options_.restarts->bequeath(std::move(*estates_));
  options_.finished(std::move(failure));
  world().quit();
}

}  // namespace troupe::actors::node
