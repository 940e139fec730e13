#pragma once

#include <map>
#include <set>
#include <variant>

#include "actors/queue/job/transition.hpp"
#include "actors/queue/state/feed.hpp"
#include "actors/queue/state/recovery.hpp"

namespace troupe::actors::queue {

/// All that one sync makes durable.
struct commit {
  store::batch changes;
  feed_block feed;
  std::vector<owed_events> owed;
};

/// A cluster's id and serial, set aside for a submission that is being stored.
struct cluster_number {
  int id = 0;
  std::uint64_t serial = 0;
};

/// A checked submission whose rows are stored, or are about to be in the same commit.
struct new_cluster {
  std::vector<job_ptr> rows;
  /// The submit events for each log, in pieces of a size that suits one write.
  std::vector<std::pair<std::string, std::string>> log_texts;
  std::string idempotency_key;
};

/// The queue in memory, which runs ahead of the disk, and the commit that will let the disk catch up.
class job_queue {
public:
  struct id_range {
    int first = 1;
    /// Where ids wrap; without it they run out.
    std::optional<int> last;
  };
  static constexpr std::int64_t reservation_seconds = 3600;

  job_queue(recovered_queue stored, id_range ids);

  const job_table& jobs() const { return jobs_; }
  const receipt_book& receipts() const { return receipts_; }
  const counters& numbers() const { return numbers_; }

  /// Returns the new row, or null if the job went to history.
  job_ptr apply(const transition& change);

  /// Gives `owner` an id to use in a later `allocate`.
  std::variant<int, refusal> reserve(const std::string& owner, std::int64_t now);
  std::variant<cluster_number, refusal> allocate(const std::string& owner, std::optional<int> reserved,
                                                 std::int64_t now);
  /// Stores rows of an allocated cluster. Unless `publish` follows, recovery discards them.
  void stage(std::uint64_t serial, store::batch rows);
  void publish(new_cluster added, std::int64_t now);

  /// The events are on disk in the log, which then had the size `offset`; without one, its writer has closed
  /// it.
  void settle_log(const std::string& owner, const std::string& path,
                  const std::vector<std::uint64_t>& numbers, std::optional<std::uint64_t> offset);
  void trim_feed(const feed_trimming& oldest);

  bool has_changes() const { return changed_; }
  commit take_commit();

private:
  std::variant<int, refusal> next_free_id(std::int64_t now);
  void owe(const std::string& owner, std::string path, std::string_view text);
  void announce(feed_event first, int count);
  store::batch& changes();

  id_range ids_;
  counters numbers_;
  job_table jobs_;
  receipt_book receipts_;
  std::map<int, reservation> reservations_;
  std::set<int> allocated_;

  bool changed_ = false;
  commit open_;
  /// Rows are encoded when the commit is taken, so a job that changes twice is written once.
  std::map<job_id, job_ptr> unwritten_;
  /// Each log's newest entry in `open_.owed`.
  std::map<std::pair<std::string, std::string>, std::size_t> open_logs_;
};

/// How much log text one record and one write hold, give or take an event.
inline constexpr std::size_t log_piece_bytes = std::size_t{1} << 20;

}  // namespace troupe::actors::queue
