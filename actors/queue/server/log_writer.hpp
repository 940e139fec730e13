#pragma once

#include <deque>
#include <map>
#include <set>

#include "actors/queue/file_lane.hpp"
#include "actors/queue/state/records.hpp"

namespace troupe::actors::queue {

/// Server → writer: committed events, in order.
struct write_logs {
  std::vector<owed_events> owed;
};

/// Server → writer, which sends it back once it has tried to write all that it was given before.
struct logs_written {};

/// Server → writer, which sends it back once it has also tried to sync all that.
struct sync_logs {};

/// Writer → server: what the store may now forget.
struct logs_settled {
  struct entry {
    std::string owner;
    std::string path;
    std::vector<std::uint64_t> numbers;
    /// The log's size after these events. Absent when the log has been quiet, and the writer forgets it too.
    std::optional<std::uint64_t> offset;
  };
  std::vector<entry> entries;
};

/// Writes one user's event logs. It appends at once and syncs a little later; the store keeps each event
/// until then, so one is neither lost nor, since a repeated write first checks the file, written twice.
class log_writer : public actor {
public:
  static constexpr std::chrono::seconds sync_delay{2};
  static constexpr std::chrono::seconds retry_delay{10};

  log_writer(std::string owner, process::host& host) : owner_(std::move(owner)), host_(host) {}

  void wake() override;

private:
  struct log_file {
    std::deque<owed_events> unwritten;
    /// How many of those are with the helper.
    std::size_t writing = 0;
    std::optional<time_point> retry_at;
    /// Written, and waiting for a sync.
    std::vector<std::uint64_t> unsynced;
    bool syncing = false;
    std::uint64_t size = 0;
  };
  using log_map = std::map<std::string, log_file>;
  struct waiter {
    requester asker;
    /// The newest `owed_events` that it waits for.
    std::uint64_t newest = 0;
  };

  bool receive(const message& content) override;
  void on_write(write_logs& order);
  void on_settled(const settled_log& known);
  void on_written(const logs_written&);
  void on_sync(const sync_logs&);
  void on_reply(const lane_reply& mail);

  void append(log_map::value_type& log);
  void appended(log_map::value_type& log, const process::file_reply& reply);
  void synced(logs_settled::entry entry, const process::file_reply& reply);
  void sync_written();
  void answer_waiters();

  std::string owner_;
  process::host& host_;
  log_map logs_;
  /// Two lanes, so that no append waits for a sync. Each queue says what its lane's replies are about.
  file_lane append_lane_;
  file_lane sync_lane_;
  std::deque<log_map::value_type*> appends_;
  std::deque<logs_settled::entry> syncs_;

  std::uint64_t newest_ = 0;
  /// The `owed_events` that have not had their first try.
  std::set<std::uint64_t> untried_;
  std::deque<waiter> waiters_;
  std::optional<requester> sync_waiter_;
  logs_settled settled_;
};

}  // namespace troupe::actors::queue
