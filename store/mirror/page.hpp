#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/classad/ad.hpp"
#include "runtime/system/job_id.hpp"

// What one transaction takes from a queue server's store to the mirror's database.
namespace troupe::store {

/// A job within one store. Unlike its id, it is never used again.
struct row_key {
  std::uint64_t serial = 0;
  int proc = 0;

  friend auto operator<=>(const row_key&, const row_key&) = default;
};

/// How much of a store the database has. It is committed with the rows.
struct mirror_position {
  /// Random numbers that name the store, and the start of its server. They show a store that was replaced or
  /// restored.
  std::int64_t store = 0;
  std::int64_t life = 0;
  std::uint64_t seq = 0;
  std::uint64_t next_history = 1;
  /// During a snapshot: the first of the queue's rows that is still to be copied.
  std::optional<row_key> copy_from;
};

struct mirror_row {
  row_key key;
  /// Chained to its cluster's.
  classad::ad ad;
  /// In history: counts the jobs that left the queue.
  std::uint64_t number = 0;
  /// In the queue: it may change without an event in the feed, as a running job's usage does.
  bool unsettled = false;
  /// Of its record, to notice such a change.
  std::size_t digest = 0;
};

/// An event that begins a run or may end one.
struct run_event {
  std::uint64_t seq = 0;
  std::int64_t time = 0;
  std::uint64_t serial = 0;
  job_id job;
  std::string owner;
  /// As the feed names it.
  std::string kind;
  std::string machine;
  int cpus = 0;
  std::optional<int> exit_code;
  std::optional<int> exit_signal;
  std::string reason;
};

struct mirror_page {
  /// Where the page ends.
  mirror_position position;
  std::uint64_t newest_seq = 0;
  /// The store had nothing more.
  bool complete = false;
  /// With this page, the database has all that happened before this time.
  std::optional<std::int64_t> current_as_of;
  /// Events before the page are lost, so no run is known to be still going on.
  bool lost_events = false;
  /// A part of a snapshot: from this key up to `position.copy_from`, or to the end, the queue holds just
  /// `jobs`.
  std::optional<row_key> copied_from;

  /// By serial, for each row.
  std::map<std::uint64_t, classad::ad> clusters;
  std::vector<mirror_row> jobs;
  std::vector<mirror_row> history;
  /// They have left the queue, and are not in `history`.
  std::vector<row_key> gone;
  std::vector<run_event> events;
};

/// What the database knows of a server.
struct mirror_state {
  mirror_position position;
  std::optional<std::int64_t> current_as_of;
  std::vector<row_key> unsettled;
};

}  // namespace troupe::store
