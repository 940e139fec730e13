#pragma once

#include <map>
#include <optional>
#include <set>

#include "actors/node/roles.hpp"
#include "actors/protocol/gateway_messages.hpp"
#include "actors/protocol/listing_messages.hpp"
#include "actors/protocol/node_messages.hpp"
#include "actors/protocol/order_messages.hpp"

namespace troupe::actors::node {

/// What each `heir` leaves to its namesake in the next process.
using estates = std::map<std::string, std::string>;

/// To the node actor, after `succession::check`.
struct successor_checked {
  /// Empty if it can start.
  std::string fault;
};

/// The node actor. It starts the roles, restarts one that fails, takes admins' orders, and brings the node to
/// an end.
class supervisor : public actor {
public:
  static constexpr std::chrono::seconds restart_delay{1};
  /// A role that fails this often, each time within `stable_after` of its start, takes the node down.
  static constexpr int most_quick_failures = 10;
  static constexpr std::chrono::seconds stable_after{60};
  /// Between agreeing to stop or restart and beginning to, so that the answer gets out.
  static constexpr std::chrono::milliseconds parting_time{100};

  /// How the node shows in its pool.
  struct presence {
    address collector;
    node_ads report;
    /// For its own collector, if it has one.
    collector_terms terms;
    bool is_manager = false;
  };

  /// How the node passes from one process to the next.
  struct succession {
    process::lasting_host* host = nullptr;
    estates inherited;
    /// Must not block. It leads to a `successor_checked`.
    std::function<void()> check;
    /// Called just before `finished`, if the node is to restart.
    std::function<void(estates)> bequeath;
  };

  struct options {
    /// For a personal pool: stop after this long with no job and no client.
    std::optional<duration> idle_timeout;
    /// How long the roles may take to wind down.
    duration stop_timeout{};
    /// Called once, with the cause if the node failed.
    std::function<void(std::optional<std::string>)> finished;
    /// How long an order to stop gracefully waits for jobs to retire.
    duration graceful_timeout = std::chrono::minutes(30);
    std::optional<presence> shown;
    std::optional<succession> restarts;
  };

  supervisor(stage& on, std::vector<role_recipe> recipes, options chosen)
      : stage_(on), recipes_(std::move(recipes)), options_(std::move(chosen)) {}

  void wake() override;

private:
  struct role_state {
    time_point started;
    int quick_failures = 0;
    std::optional<time_point> restart_at;
    /// The names of its actors that run jobs.
    std::vector<std::string> machines;
  };

  void start() override;
  bool receive(const message& content) override;
  void on_role_ended(const role_ended& ended);
  void on_stop(const stop_node& order);
  void on_role_stopped(const role_stopped&);
  void on_fail(const fail_node& failure);
  void on_summary(const queue_summary& summary);
  void on_activity(const gateway_activity& activity);
  void on_resend(const resend_report&);

  void start_role(const role_recipe& recipe);
  void restart_due_roles();
  void finish(std::optional<std::string> failure);

  // In supervisor_orders.cpp.
  void on_order(const node_order& order);
  void on_successor_checked(const successor_checked& verdict);
  void on_machine_emptied(const machine_emptied&);
  void on_handed_over(handed_over& estate);
  void order_off(const node_order& order);
  void order_restart(const node_order& order);
  void follow_orders();
  void switch_off(const node_order& order);
  void finish_handing_over();
  /// Finishes once these roles have stopped in order.
  void stop_waiting_for(role failed);
  void wind_down(role_set chosen);
  std::set<std::string> tell_machines(const message& content);
  void reply(const requester& waiting, std::string refused = "") const;

  stage& stage_;
  std::vector<role_recipe> recipes_;
  options options_;
  std::map<role, role_state> roles_;
  std::string run_;
  time_point next_report_;

  time_point next_idle_check_;
  time_point last_job_seen_;
  std::uint64_t last_seq_ = 0;
  std::optional<time_point> stop_deadline_;
  std::set<std::string> winding_down_;

  /// Those who wait for the check of the next process.
  std::vector<requester> restart_askers_;
  /// A restart or an `off` that has been agreed to, and when it begins.
  std::optional<node_order> agreed_;
  time_point agreed_for_;
  /// After an `off`: the machines that still have jobs, and when the node stops regardless.
  std::optional<node_order> switching_off_;
  std::set<std::string> emptying_;
  std::optional<time_point> off_deadline_;
  /// During a restart: what the machines have handed over, and those that have yet to.
  std::optional<estates> estates_;
  std::set<std::string> handing_over_;
};

}  // namespace troupe::actors::node
