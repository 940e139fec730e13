#include "tests/kit/simulation.hpp"

#include <algorithm>
#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/scheduler/test_coordinator.hpp>

namespace troupe::testing {

using actors::duration;
using actors::time_point;

struct simulation::scheduler {
  struct stepped : caf::actor_system_config {
    stepped() { set("scheduler.policy", caf::atom("testing")).set("logger.inline-output", true); }
  };

  stepped config;
  caf::actor_system system{config};
  caf::scheduler::test_coordinator& steps =
      dynamic_cast<caf::scheduler::test_coordinator&>(system.scheduler());
  const time_point started = steps.clock().now();
};

simulation::simulation() : scheduler_(std::make_unique<scheduler>()) {}

simulation::~simulation() {
  scheduler_->steps.clock().cancel_all();
}

caf::actor_system& simulation::system() {
  return scheduler_->system;
}

bool simulation::step() {
  return scheduler_->steps.try_run_once() || std::ranges::any_of(parts, &part::step_outside);
}

void simulation::deliver_all() {
  while (scheduler_->steps.try_run_once()) {
  }
}

bool simulation::run_until(const std::function<bool()>& done, duration limit) {
  auto& clock = scheduler_->steps.clock();
  const time_point end = now() + limit;
  while (!done()) {
    if (step()) continue;
    time_point next = end;
    for (const part* each : parts) next = std::min(next, each->next_due().value_or(end));
    if (clock.has_pending_timeout()) next = std::min(next, clock.schedule().begin()->first);
    const bool at_end = now() >= end;
    if (clock.advance_time(std::max(next - now(), duration::zero())) == 0 && at_end) return false;
  }
  return true;
}

time_point simulation::now() const {
  return scheduler_->steps.clock().now();
}

std::int64_t simulation::seconds_passed() const {
  return std::chrono::duration_cast<std::chrono::seconds>(now() - scheduler_->started).count();
}

std::int64_t simulation::unix_time() const {
  constexpr std::int64_t first_unix_time = 1'800'000'000;  // 2027-01-15 08:00:00 UTC.
  return first_unix_time + seconds_passed();
}

std::uint64_t simulation::random() {
  return random_state_ = random_state_ * 6364136223846793005U + 1442695040888963407U;
}

}  // namespace troupe::testing
