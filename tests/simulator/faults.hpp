#pragma once

#include <set>
#include <unordered_map>

#include "tests/simulator/scene.hpp"

namespace troupe::testing::simulator {

/// Breaks nodes, disks and wires for a while, and starts each node again that ends.
class faults {
public:
  explicit faults(scene& where) : scene_(where) {}

  /// Spreads faults over the time to come.
  void plan(duration span);
  /// Most of the time nothing is under way, so other faults follow a message by a few steps. The rarer its
  /// type has been, the likelier that is.
  void on_message(member& sender, const actors::address& to, const actors::envelope& mail);
  void after_step();
  bool are_over() const { return scene_.now() > end_ && unmended_ == 0 && down_.empty(); }

private:
  void strike(member& victim);
  void strike_gently(member& victim);

  void fail_role(member& victim);
  void kill(member& victim);
  void cut_power(member& victim);
  void stop(member& victim);
  void upgrade(member& victim);
  void freeze(member& victim);
  void break_wires(member& victim);
  void delay_wire(member& victim);
  void break_disk(member& victim);
  void break_user_files(member& victim);
  void disturb_jobs(member& victim);
  void set_clock(member& victim);

  duration some_time();
  unsynced some_fate();
  void mend_after(duration time, const member& victim, std::string_view what, std::function<void()> mend);
  void start_again(member& victim, duration time);
  void on_ended(member& victim);

  scene& scene_;
  time_point end_;
  std::size_t message_odds_ = 1;
  std::unordered_map<const void*, std::size_t> messages_seen_;
  member* marked_ = nullptr;
  std::size_t steps_left_ = 0;
  std::size_t unmended_ = 0;
  std::set<std::string> down_;
};

}  // namespace troupe::testing::simulator
