#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <stdexcept>

namespace troupe::testing {

/// Hands values from any thread to the test's.
template <class T>
class channel {
public:
  void push(T item) {
    const std::scoped_lock lock(mutex_);
    items_.push_back(std::move(item));
    filled_.notify_one();
  }

  /// Waits for the next, and throws rather than hang.
  T pop() {
    std::unique_lock lock(mutex_);
    if (!filled_.wait_for(lock, std::chrono::minutes(1), [this] { return !items_.empty(); })) {
      throw std::runtime_error("nothing arrived");
    }
    T item = std::move(items_.front());
    items_.pop_front();
    return item;
  }

  bool empty() const {
    const std::scoped_lock lock(mutex_);
    return items_.empty();
  }

private:
  mutable std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<T> items_;
};

}  // namespace troupe::testing
