#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "actors/protocol/actor.hpp"
#include "tests/kit/dice.hpp"
#include "tests/kit/processor.hpp"

namespace troupe::testing {

/// The order of steps and the true time, for one scripted node or several.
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

  /// That of all nodes which have none of their own.
  processor& shared_processor() { return processors_.front(); }
  caf::actor_system& system() { return shared_processor().system(); }
  processor& add_processor(clock_skew skew);
  std::vector<part*> parts;

  /// From now on the seed decides who has the next step. Until then it is the actor that has waited longest,
  /// and parts only when no actor waits.
  void shuffle(std::uint64_t seed);
  /// For how long things take, and for a test's own choices.
  dice chance{0};

  /// Delivers one message, or else steps a part. False if all wait for time to pass.
  bool step();
  /// Delivers messages until there are none, and steps no part.
  void deliver_all();
  bool run_until(const std::function<bool()>& done, actors::duration limit);

  actors::time_point now() const { return processors_.front().now(); }
  std::int64_t seconds_passed() const;
  std::int64_t unix_time() const;
  /// For the actors.
  std::uint64_t random();

private:
  bool step_by_chance();
  bool step_part(std::size_t first);

  std::deque<processor> processors_;
  const actors::time_point started_;
  std::uint64_t random_state_ = 1;
  bool is_shuffled_ = false;
  /// The odds against a part's step while actors wait, and against passing over the actor that woke last.
  std::size_t outside_odds_ = 1;
  std::size_t overtaking_odds_ = 1;
};

}  // namespace troupe::testing
