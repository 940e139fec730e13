#include <fmt/format.h>

#include "actors/node/supervisor.hpp"

// How the node actor follows admins' orders.
namespace troupe::actors::node {

void supervisor::on_order(const node_order& order) {
  switch (order.what) {
    case node_order::kind::describe:
      return reply(asker());
    case node_order::kind::restart:
      return order_restart(order);
    case node_order::kind::off:
      return order_off(order);
    case node_order::kind::drain:
    case node_order::kind::cancel_drain:
    case node_order::kind::vacate:
      if (!roles_.contains(role::startd)) return reply(asker(), "that node has no STARTD");
      return send(local(names::machine), machine_order{order, asker()});
  }
  reply(asker(), "that node's version does not know the order");
}

void supervisor::reply(const requester& waiting, std::string refused) const {
  if (waiting.to.name.empty()) return;  // A signal gave the order.
  answer(waiting, order_answer{std::move(refused), world().self().node, run_,
                               options_.shown && options_.shown->is_manager});
}

void supervisor::order_off(const node_order& order) {
  // Amid a restart, no machine can wait for its jobs, and the next process would know nothing of the order.
  if (estates_ && order.how < pace::quick) return reply(asker(), "that node is restarting; try again");
  reply(asker());
  if (estates_) return on_stop({"asked by " + order.by});
  if (agreed_ && agreed_->what == order.what && agreed_->how > order.how) return;
  agreed_ = order;
  world().wake_at(agreed_for_ = now() + parting_time);
}

void supervisor::order_restart(const node_order& order) {
  if (!options_.restarts) return reply(asker(), "this node is no process of its own");
  world().log("Checking the program and its configuration, for a restart by " + order.by);
  restart_askers_.push_back(asker());
  if (restart_askers_.size() == 1) options_.restarts->check();
}

void supervisor::on_successor_checked(const successor_checked& verdict) {
  std::string fault = verdict.fault;
  if ((stop_deadline_ && !estates_) || switching_off_ || (agreed_ && agreed_->what == node_order::kind::off))
    fault = "the node is stopping";
  for (const requester& waiting : std::exchange(restart_askers_, {})) reply(waiting, fault);
  if (!fault.empty()) return world().log("ERROR: Not restarting: " + fault);
  agreed_ = {.what = node_order::kind::restart};
  world().wake_at(agreed_for_ = now() + parting_time);
}

void supervisor::follow_orders() {
  if (agreed_ && now() >= agreed_for_) {
    const node_order order = *std::exchange(agreed_, std::nullopt);
    if (order.what == node_order::kind::off) return switch_off(order);
    if (stop_deadline_) return;
    world().wake_at(stop_deadline_.emplace(now() + options_.stop_timeout));
    estates_.emplace();
    handing_over_ = tell_machines(hand_over{options_.restarts->host});
    if (handing_over_.empty()) finish_handing_over();
    return;
  }
  if (agreed_) world().wake_at(agreed_for_);
  if (!off_deadline_ || stop_deadline_) return;
  if (now() < *off_deadline_) return world().wake_at(*off_deadline_);
  on_stop({"jobs still run after SHUTDOWN_GRACEFUL_TIMEOUT"});
}

/// An order may hasten the one before, but not slow it.
void supervisor::switch_off(const node_order& order) {
  if (!switching_off_ || order.how > switching_off_->how) {
    switching_off_ = order;
    emptying_ = tell_machines(empty_machine{order.how});
    if (order.how == pace::graceful) off_deadline_ = now() + options_.graceful_timeout;
  }
  if (off_deadline_) world().wake_at(*off_deadline_);
  if (emptying_.empty() || order.how >= pace::quick) return on_stop({"asked by " + order.by});
  world().log(fmt::format("Asked by {} to stop once the jobs have gone", order.by));
}

void supervisor::on_machine_emptied(const machine_emptied&) {
  emptying_.erase(sender().name);
  if (emptying_.empty()) on_stop({"asked by " + switching_off_->by});
}

void supervisor::on_handed_over(handed_over& estate) {
  if (handing_over_.erase(sender().name) == 0) return;  // It comes too late.
  (*estates_)[sender().name] = std::move(estate.state);
  if (handing_over_.empty()) finish_handing_over();
}

/// The accountant saves its usage. The other roles simply end: what they have acknowledged is on disk.
void supervisor::finish_handing_over() {
  wind_down({role::negotiator});
}

std::set<std::string> supervisor::tell_machines(const message& content) {
  std::set<std::string> told;
  for (const auto& [which, state] : roles_) {
    if (!state.restart_at) told.insert(state.machines.begin(), state.machines.end());
  }
  for (const std::string& name : told) send(local(name), content);
  return told;
}

}  // namespace troupe::actors::node
