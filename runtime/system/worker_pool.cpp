#include "runtime/system/worker_pool.hpp"

namespace troupe {

worker_pool::worker_pool(std::size_t threads) : working_(threads) {
  while (threads_.size() < threads) threads_.emplace_back([this] { work(); });
}

void worker_pool::post(std::function<void()> task) {
  std::unique_lock lock(mutex_);
  if (working_ == 0) return;
  tasks_.push_back(std::move(task));
  lock.unlock();
  changed_.notify_one();
}

void worker_pool::finish() {
  std::unique_lock lock(mutex_);
  finishing_ = true;
  lock.unlock();
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

void worker_pool::work() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return finishing_ || !tasks_.empty(); });
    if (tasks_.empty()) {
      --working_;
      return;
    }
    const std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace troupe
