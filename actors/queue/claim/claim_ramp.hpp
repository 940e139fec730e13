#pragma once

#include <deque>
#include <optional>
#include <unordered_map>

#include "actors/protocol/actor.hpp"
#include "actors/protocol/match_messages.hpp"

namespace troupe::actors::queue {

/// Shadow → submitter: the claim's first job is on disk and on its way.
struct claim_in_use {
  claim_id claim = 0;
};

/// Lets granted claims open only as fast as they come into use. One cycle can grant a whole pool, and opening
/// it at once would fill the mailboxes until answers are late and everything is sent again.
class claim_ramp {
public:
  static constexpr std::size_t width = 200;
  /// A claim whose machine takes longer to answer stops counting, so that it does not hold up the others.
  static constexpr std::chrono::seconds patience{2};

  void add(claim_id claim) { waiting_.push_back(claim); }
  /// The next claim that may open now.
  std::optional<claim_id> next(time_point now);
  /// From now on only this server can delay it, so it counts for as long as that takes.
  void answered(claim_id claim);
  /// It is in use, or closed.
  void settle(claim_id claim) { under_way_.erase(claim); }
  /// When `next` may have one although nothing was settled. Empty if none waits.
  std::optional<time_point> next_chance() const;

private:
  std::deque<claim_id> waiting_;
  /// With the time at which each stops counting.
  std::unordered_map<claim_id, time_point> under_way_;
  time_point next_sweep_;
};

}  // namespace troupe::actors::queue
