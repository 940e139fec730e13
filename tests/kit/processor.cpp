#include "tests/kit/processor.hpp"

#include <algorithm>
#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/scheduler/test_coordinator.hpp>

namespace troupe::testing {

using actors::duration;
using actors::time_point;

struct processor::scheduler {
  struct stepped : caf::actor_system_config {
    stepped() { set("scheduler.policy", caf::atom("testing")).set("logger.inline-output", true); }
  };

  stepped config;
  caf::actor_system system{config};
  caf::scheduler::test_coordinator& steps =
      dynamic_cast<caf::scheduler::test_coordinator&>(system.scheduler());
};

processor::processor(clock_skew skew) : skew_(skew), scheduler_(std::make_unique<scheduler>()) {}

processor::~processor() {
  scheduler_->steps.clock().cancel_all();
}

caf::actor_system& processor::system() {
  return scheduler_->system;
}

std::size_t processor::waiting() const {
  return frozen ? 0 : scheduler_->steps.jobs.size();
}

void processor::run(std::size_t place) {
  auto& line = scheduler_->steps.jobs;
  std::swap(line.front(), line[place]);
  scheduler_->steps.run_once();
}

void processor::run_all() {
  while (waiting() > 0) run(0);
}

time_point processor::now() const {
  return scheduler_->steps.clock().now();
}

time_point processor::shown_at(time_point time) const {
  return time + skew_.ahead + time.time_since_epoch() / 1000 * skew_.drift;
}

time_point processor::true_time(time_point shown) const {
  if (skew_.drift == 0) return shown - skew_.ahead;
  return time_point(((shown - skew_.ahead).time_since_epoch() / (1000 + skew_.drift) + duration(1)) * 1000);
}

std::optional<time_point> processor::next_timer() const {
  const auto& timers = scheduler_->steps.clock().schedule();
  return timers.empty() ? std::nullopt : std::optional(true_time(timers.begin()->first));
}

bool processor::advance_to(time_point time) {
  return scheduler_->steps.clock().advance_time(std::max(shown_at(time) - now(), duration::zero())) > 0;
}

}  // namespace troupe::testing
