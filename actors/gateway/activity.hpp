#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "actors/protocol/gateway_messages.hpp"

namespace troupe::actors::gateway {

/// The jobs in each state at the end of one step of time, and those that finished during it.
struct activity_point {
  std::int64_t idle = 0;
  std::int64_t running = 0;
  std::int64_t held = 0;
  std::int64_t finished = 0;
};

/// Works out the queue's recent past from its events, backwards from the totals of now, so that nothing needs
/// to take samples while nobody looks.
class activity {
public:
  activity(std::int64_t start, std::int64_t step_seconds, std::size_t steps)
      : start_(start), step_seconds_(step_seconds), changes_(steps) {}

  /// In the feed's order.
  void add(const feed_event& event);

  /// Oldest first. `now` are the totals after the last event.
  std::vector<activity_point> points(const job_totals& now) const;

private:
  /// Null for a job that is not in the queue.
  using state = std::int64_t activity_point::*;

  struct sighting {
    state entered = nullptr;
    std::size_t step = 0;
  };

  void shift(std::size_t step, state from, state to);

  std::int64_t start_;
  std::int64_t step_seconds_;
  std::vector<activity_point> changes_;
  std::map<job_id, sighting> last_seen_;
};

}  // namespace troupe::actors::gateway
