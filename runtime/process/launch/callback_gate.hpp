#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <utility>

namespace troupe::process {

/// A callback that another thread, or the callback itself, can withdraw.
template <class Event>
class callback_gate {
public:
  explicit callback_gate(std::function<void(Event)> callback)
      : callback_(std::make_shared<std::function<void(Event)>>(std::move(callback))) {}

  void deliver(Event event) {
    const std::scoped_lock lock(mutex_);
    if (const auto callback = callback_) (*callback)(std::move(event));
  }

  /// Waits for a call in progress on another thread. No other follows.
  void close() {
    std::unique_lock lock(mutex_);
    const auto withdrawn = std::exchange(callback_, nullptr);
    lock.unlock();
  }

private:
  std::recursive_mutex mutex_;
  std::shared_ptr<std::function<void(Event)>> callback_;
};

}  // namespace troupe::process
