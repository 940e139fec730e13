#pragma once

#include <memory>
#include <optional>

#include "actors/protocol/actor.hpp"

namespace caf {
class actor_system;
}

namespace troupe::testing {

/// How a node's steady clock differs from the true time.
struct clock_skew {
  actors::duration ahead{};
  /// How much it gains, in parts of a thousand.
  int drift = 0;
};

/// One of CAF's stepped schedulers, with its virtual clock.
class processor {
public:
  explicit processor(clock_skew skew = {});
  processor(const processor&) = delete;
  ~processor();

  caf::actor_system& system();

  /// As after SIGSTOP: its clock runs and its mailboxes fill, but no actor has a turn.
  bool frozen = false;

  /// How many actors wait for a turn.
  std::size_t waiting() const;
  /// Gives one message to the actor at that place in the line.
  void run(std::size_t place);
  void run_all();

  actors::time_point now() const;
  /// The first true time at which its clock shows `shown` or more.
  actors::time_point true_time(actors::time_point shown) const;
  /// In true time.
  std::optional<actors::time_point> next_timer() const;
  /// Takes the true time, and says whether a timer has fired.
  bool advance_to(actors::time_point time);

private:
  struct scheduler;

  actors::time_point shown_at(actors::time_point time) const;

  clock_skew skew_;
  std::unique_ptr<scheduler> scheduler_;
};

}  // namespace troupe::testing
