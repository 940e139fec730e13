#pragma once

#include <map>
#include <string>
#include <vector>

#include "store/store.hpp"

namespace troupe::testing {

/// A store without threads or files. Nothing happens, and no callback comes, until the test calls `sync`.
class memory_store : public store::store {
public:
  using contents = std::map<std::string, std::string, std::less<>>;

  void commit(troupe::store::batch changes, commit_callback done) override;
  void read(std::function<void(const troupe::store::snapshot&)> task) override;

  /// Puts the waiting commits on disk and answers them, then runs the waiting reads. What those callbacks ask
  /// for waits for the next call. Returns whether anything was waiting.
  bool sync();

  /// The process dies: waiting commits and reads are forgotten unanswered, and the disk works again.
  void crash();

  /// Like `crash`, but just after the waiting commits have reached the disk.
  void crash_after_writing();

  /// Until the next crash, every commit that is not yet synced fails with `message`.
  void fail_writes(std::string message) { failure_ = std::move(message); }

  const contents& disk() const { return disk_; }
  bool has_waiting() const { return !callbacks_.empty() || !reads_.empty(); }

  /// Sees each commit once it is on disk, before it is answered.
  std::function<void(const troupe::store::batch&)> on_written;

private:
  void write_waiting();

  contents disk_;
  std::vector<troupe::store::batch> batches_;
  std::vector<commit_callback> callbacks_;
  std::vector<std::function<void(const troupe::store::snapshot&)>> reads_;
  std::string failure_;
};

}  // namespace troupe::testing
