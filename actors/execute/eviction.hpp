#pragma once

#include <chrono>

#include "actors/execute/machine_settings.hpp"
#include "actors/protocol/order_messages.hpp"

// When a job that must leave its slot is told so, and when it is killed.
namespace troupe::actors::execute {

/// How long a job may run before an eviction ends it: the lesser of the machine's promise and the job's wish.
std::chrono::seconds retirement_time(const machine_settings& machine, const classad::ad& slot,
                                     const classad::ad& job, classad::moment now);

struct kill_times {
  /// From now.
  duration until_soft_kill{};
  /// From the soft to the hard kill.
  duration vacate_time{};
};

/// `how` is not `peaceful`. `retirement_left` may be negative.
kill_times plan_kill(pace how, duration retirement_left, const machine_settings& machine,
                     const classad::ad& job);

}  // namespace troupe::actors::execute
