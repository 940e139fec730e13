#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// An ordered map of bytes with atomic, durable commits. Keys that start with '!' are the store's own.
namespace troupe::store {

/// Changes that land together or not at all, in order.
class batch {
public:
  struct change {
    std::string key;
    /// Absent for an erasure.
    std::optional<std::string> value;
  };

  void put(std::string key, std::string value) { changes_.push_back({std::move(key), std::move(value)}); }
  void erase(std::string key) { changes_.push_back({std::move(key), std::nullopt}); }
  void append(batch later) {
    changes_.insert(changes_.end(), std::move_iterator(later.changes_.begin()),
                    std::move_iterator(later.changes_.end()));
  }

  bool empty() const { return changes_.empty(); }
  const std::vector<change>& changes() const { return changes_; }

private:
  std::vector<change> changes_;
};

/// The store at one instant. Damage throws a std::exception whose text names the file and a way forward.
class snapshot {
public:
  /// Returns whether to go on.
  using visitor = std::function<bool(std::string_view key, std::string_view value)>;

  virtual ~snapshot() = default;
  virtual std::optional<std::string> get(std::string_view key) const = 0;

  /// Visits the keys in [from, to), in ascending order.
  virtual void scan(std::string_view from, std::string_view to, const visitor& visit) const = 0;

  /// Visits the keys in [from, to), in descending order.
  virtual void scan_back(std::string_view from, std::string_view to, const visitor& visit) const = 0;
};

/// No call blocks. Callbacks may come on another thread.
class store {
public:
  /// `error` is empty on success.
  using commit_callback = std::function<void(std::string error)>;

  virtual ~store() = default;

  /// `done` comes once `changes` are on disk. Commits land and are answered in order, and those that wait
  /// together share one sync. After one has failed, all later ones fail.
  virtual void commit(batch changes, commit_callback done) = 0;

  /// Runs `task` away from the caller and the commits, on a snapshot that has every commit answered so far
  /// and none that is not on disk. The task catches its own exceptions.
  virtual void read(std::function<void(const snapshot&)> task) = 0;
};

}  // namespace troupe::store
