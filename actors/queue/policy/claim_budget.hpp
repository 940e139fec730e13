#pragma once

#include <cstdint>
#include <mutex>
#include <set>
#include <utility>

#include "actors/protocol/address.hpp"

namespace troupe::actors::queue {

/// Submitter → submitter: the budget has room again.
struct claim_room {};

/// MAX_JOBS_RUNNING, as a bound on the claims that a server's submitters hold together. They share this one
/// count, since with a message for each claim two of them could both take the last place.
class claim_budget {
public:
  explicit claim_budget(std::int64_t most) : room_(most) {}

  /// How many claims are worth asking for. If none, `give_back` will name the submitter.
  std::int64_t room_for(const address& submitter) {
    const std::lock_guard lock(mutex_);
    if (room_ <= 0) waiting_.insert(submitter);
    return room_ > 0 ? room_ : 0;
  }

  /// A claim that has outlived a restart counts even if there is no room.
  bool take(bool is_resumed = false) {
    const std::lock_guard lock(mutex_);
    if (room_ <= 0 && !is_resumed) return false;
    --room_;
    return true;
  }

  /// Returns those who have found no room.
  std::set<address> give_back() {
    const std::lock_guard lock(mutex_);
    return ++room_ > 0 ? std::exchange(waiting_, {}) : std::set<address>();
  }

private:
  std::mutex mutex_;
  std::int64_t room_;
  std::set<address> waiting_;
};

}  // namespace troupe::actors::queue
