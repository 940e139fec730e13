#pragma once

#include <functional>
#include <utility>
#include <vector>

namespace troupe::actors::queue {

/// Keeps one commit with the store at a time. What changes meanwhile gathers for the next, so that a busy
/// server shares each sync among many jobs, and an idle one waits for nothing.
class group_commit {
public:
  using continuation = std::function<void()>;

  /// Runs `then` once all that has changed so far is on disk, which may be at once. Continuations keep their
  /// order.
  void when_durable(bool has_changes, continuation then) {
    if (has_changes) {
      gathering_.push_back(std::move(then));
    } else if (syncing_) {
      waiting_.push_back(std::move(then));
    } else {
      then();
    }
  }

  bool syncing() const { return syncing_; }

  /// The gathered changes have gone to the store.
  void begin_sync() {
    syncing_ = true;
    waiting_.swap(gathering_);
  }

  /// They are on disk.
  void end_sync() {
    syncing_ = false;
    for (const continuation& then : std::exchange(waiting_, {})) then();
  }

private:
  bool syncing_ = false;
  std::vector<continuation> waiting_;
  std::vector<continuation> gathering_;
};

}  // namespace troupe::actors::queue
