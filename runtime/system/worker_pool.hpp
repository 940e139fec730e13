#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace troupe {

/// Threads for work that blocks or takes long. Tasks start in the order of posting, and must not throw.
class worker_pool {
public:
  explicit worker_pool(std::size_t threads);
  ~worker_pool() { finish(); }

  /// Any thread may call it.
  void post(std::function<void()> task);

  /// Waits until no task is left. Tasks posted afterwards are dropped.
  void finish();

private:
  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;
  bool finishing_ = false;
  /// The threads that will still look for a task.
  std::size_t working_;
  std::vector<std::thread> threads_;
};

}  // namespace troupe
