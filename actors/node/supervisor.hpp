#pragma once

#include <map>
#include <optional>
#include <set>

#include "actors/node/roles.hpp"
#include "actors/protocol/gateway_messages.hpp"
#include "actors/protocol/node_messages.hpp"

namespace troupe::actors::node {

/// The node actor. It starts the roles, restarts one that fails, and brings the node to an end.
class supervisor : public actor {
public:
  static constexpr std::chrono::seconds restart_delay{1};
  /// A role that fails this often, each time within `stable_after` of its start, takes the node down.
  static constexpr int most_quick_failures = 10;
  static constexpr std::chrono::seconds stable_after{60};

  struct options {
    /// For a personal pool: stop after this long with no job and no client.
    std::optional<duration> idle_timeout;
    /// How long the roles may take to wind down.
    duration stop_timeout{};
    /// Called once, with the cause if the node failed.
    std::function<void(std::optional<std::string>)> finished;
  };

  supervisor(stage& on, std::vector<role_recipe> recipes, options chosen)
      : stage_(on), recipes_(std::move(recipes)), options_(std::move(chosen)) {}

  void wake() override;

private:
  struct role_state {
    time_point started;
    int quick_failures = 0;
    std::optional<time_point> restart_at;
  };

  void start() override;
  bool receive(const message& content) override;
  void on_role_ended(const role_ended& ended);
  void on_stop(const stop_node& order);
  void on_role_stopped(const role_stopped&);
  void on_fail(const fail_node& failure);
  void on_summary(const queue_summary& summary);
  void on_activity(const gateway_activity& activity);

  void start_role(const role_recipe& recipe);
  void finish(std::optional<std::string> failure);

  stage& stage_;
  std::vector<role_recipe> recipes_;
  options options_;
  std::map<role, role_state> roles_;

  time_point next_idle_check_;
  time_point last_job_seen_;
  std::uint64_t last_seq_ = 0;
  std::optional<time_point> stop_deadline_;
  std::set<std::string> winding_down_;
};

}  // namespace troupe::actors::node
