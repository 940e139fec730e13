#pragma once

#include <map>
#include <set>
#include <variant>

#include "actors/queue/ids/id_space.hpp"
#include "actors/queue/job/transition.hpp"
#include "actors/queue/state/feed.hpp"
#include "actors/queue/state/history.hpp"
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

/// Some rows of a submission as records, and their submit events.
struct cluster_part {
  std::uint64_t serial = 0;
  std::string owner;
  store::batch rows = {};
  /// By the log's path, in pieces of a size that suits one write.
  std::vector<std::pair<std::string, std::string>> log_texts = {};
};

/// A checked submission. Its rows are already in a table, so that the queue takes them in at once.
struct new_cluster {
  std::shared_ptr<const cluster> shared;
  job_table rows;
  std::string idempotency_key;
};

/// The queue in memory, which runs ahead of the disk, and the commit that will let the disk catch up.
class job_queue {
public:
  using id_range = id_space;
  static constexpr std::int64_t reservation_seconds = 3600;

  job_queue(recovered_queue stored, id_range ids);

  const job_table& jobs() const { return jobs_; }
  const receipt_book& receipts() const { return receipts_; }
  const counters& numbers() const { return numbers_; }
  move_book& moves() { return moves_; }
  /// The open commit's.
  store::batch& changes();
  const std::vector<owed_events>& owed() const { return open_.owed; }

  void set_numbering(const ids_granted& granted);

  /// Returns the new row, or null if the job went to history.
  job_ptr apply(const transition& change);

  /// Gives `owner` an id to use in a later `allocate`. An id that the manager has `issued` is taken as it is.
  std::variant<int, refusal> reserve(const std::string& owner, std::int64_t now,
                                     std::optional<int> issued = {});
  std::variant<cluster_number, refusal> allocate(const std::string& owner, std::optional<int> reserved,
                                                 std::int64_t now, std::optional<int> issued = {});
  /// Stores a part of an allocated cluster. Unless `publish` follows with the last, recovery discards it.
  void stage(cluster_part part);
  void publish(cluster_part last, new_cluster added, std::int64_t now);

  /// The events are on disk in the log, which then had the size `offset`; without one, its writer has closed
  /// it.
  void settle_log(const std::string& owner, const std::string& path,
                  const std::vector<std::uint64_t>& numbers, std::optional<std::uint64_t> offset);
  void trim_feed(const feed_trimming& oldest);
  void trim_history(history_trimming trimmed);

  // Moves, in job_queue_moves.cpp.

  /// `rows` are at rest and share a cluster record. Returns the number of their departure.
  std::uint64_t freeze(const std::vector<job_ptr>& rows, const std::string& node, const std::string& name,
                       std::int64_t now);
  /// Each ends a departure.
  void hand_over(std::uint64_t number, std::int64_t now);
  std::vector<job_ptr> thaw(std::uint64_t number);

  enum class room : std::uint8_t {
    free,
    /// These very jobs are still frozen here, from their move in the other direction.
    soon,
    taken,
  };
  room room_for(const job_parcel& arrived) const;
  std::vector<job_ptr> take_over(const job_parcel& arrived, std::int64_t now);

  bool has_changes() const { return changed_; }
  commit take_commit();

private:
  std::variant<int, refusal> next_free_id(std::int64_t now, std::optional<int> issued);
  bool is_set_aside(int id) const { return reservations_.contains(id) || allocated_.contains(id); }
  void store_cluster(const cluster& shared);
  void owe(const std::string& owner, std::string path, std::string_view text);
  void announce(feed_event first, int count);

  id_range ids_;
  counters numbers_;
  job_table jobs_;
  receipt_book receipts_;
  std::map<int, reservation> reservations_;
  std::set<int> allocated_;
  /// By serial: submit events that are stored, and go to their logs once the cluster is published.
  std::map<std::uint64_t, std::vector<owed_events>> staged_events_;
  move_book moves_;

  bool changed_ = false;
  commit open_;
  history_indexer history_index_;
  /// Rows are encoded when the commit is taken, so a job that changes twice is written once.
  std::map<job_id, job_ptr> unwritten_;
  /// Each log's newest entry in `open_.owed`.
  std::map<std::pair<std::string, std::string>, std::size_t> open_logs_;
};

/// How much log text one record and one write hold, give or take an event.
inline constexpr std::size_t log_piece_bytes = std::size_t{1} << 20;

}  // namespace troupe::actors::queue
