#pragma once

#include <map>
#include <mutex>
#include <string>
#include <utility>

namespace troupe::actors::queue {

/// How many attempts of each owner have lost their slots and still wait for a file system. Each ties up a
/// thread of the owner's file helper, so their number needs a bound. A server's shadows share the counts.
class stall_counts {
public:
  static constexpr int most_for_an_owner = 64;

  /// Counts one attempt while it lives.
  class entry {
  public:
    entry(stall_counts& counts, std::string owner) : counts_(counts), owner_(std::move(owner)) {
      const std::lock_guard lock(counts_.mutex_);
      ++counts_.by_owner_[owner_];
    }
    entry(const entry&) = delete;
    entry& operator=(const entry&) = delete;
    ~entry() {
      const std::lock_guard lock(counts_.mutex_);
      const auto found = counts_.by_owner_.find(owner_);
      if (--found->second == 0) counts_.by_owner_.erase(found);
    }

  private:
    stall_counts& counts_;
    std::string owner_;
  };

  bool is_full(const std::string& owner) {
    const std::lock_guard lock(mutex_);
    const auto found = by_owner_.find(owner);
    return found != by_owner_.end() && found->second >= most_for_an_owner;
  }

private:
  std::mutex mutex_;
  std::map<std::string, int> by_owner_;
};

}  // namespace troupe::actors::queue
