#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "actors/protocol/actor.hpp"

namespace caf {
class actor_system;
}

namespace troupe::testing {

/// CAF's stepped scheduler and virtual clock, for one scripted node or several.
class simulation {
public:
  /// What happens outside the actors: on a disk, in a job, on a wire.
  class part {
  public:
    virtual ~part() = default;
    /// Does one thing that is due, and says whether there was one.
    virtual bool step_outside() = 0;
    virtual std::optional<actors::time_point> next_due() const { return std::nullopt; }
  };

  simulation();
  simulation(const simulation&) = delete;
  ~simulation();

  caf::actor_system& system();
  std::vector<part*> parts;

  /// Delivers one message, or else steps a part. False if all wait for time to pass.
  bool step();
  /// Delivers messages until there are none, and steps no part.
  void deliver_all();
  bool run_until(const std::function<bool()>& done, actors::duration limit);

  actors::time_point now() const;
  std::int64_t seconds_passed() const;
  std::int64_t unix_time() const;
  std::uint64_t random();

private:
  struct scheduler;

  std::unique_ptr<scheduler> scheduler_;
  std::uint64_t random_state_ = 1;
};

}  // namespace troupe::testing
