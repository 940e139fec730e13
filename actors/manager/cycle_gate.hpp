#pragma once

#include <map>
#include <optional>

#include "actors/protocol/actor.hpp"
#include "actors/protocol/match_messages.hpp"

namespace troupe::actors::manager {

/// Holds cycles back while a report is on its way without which they would share the pool out wrongly. Any
/// report may be lost, so none is awaited for long.
class cycle_gate {
public:
  /// For those who had jobs before the negotiator started, and may first have to dial it again.
  static constexpr std::chrono::seconds roll_call{10};
  /// For the rest of a command, and for a submitter that regroups its jobs.
  static constexpr std::chrono::seconds patience{5};

  void await(const address& submitter, time_point until) { submitters_[submitter] = until; }
  void heard(const address& submitter, const std::vector<command_stamp>& commands, time_point now);

  /// After a cycle that had to look at many machines or claims, lets changes gather for a while. So the time
  /// that cycles take grows with what changes, and not with the pool's size as well.
  void rest_after(std::size_t machines_visited, std::size_t claims_visited, time_point now);

  /// When to ask again, or nothing if a cycle may start.
  std::optional<time_point> closed_until(time_point now);

private:
  struct open_command {
    std::uint64_t parts_heard = 0;
    time_point until;
  };

  std::map<address, time_point> submitters_;
  std::map<std::uint64_t, open_command> commands_;
  time_point rested_ = time_point::min();
};

}  // namespace troupe::actors::manager
