#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "actors/queue/job/job.hpp"
#include "actors/queue/state/keys.hpp"
#include "runtime/system/fields.hpp"
#include "store/store.hpp"

// What the queue stores, as docs/storage.md describes it. Each reader throws a
// std::exception for what is not such a record.
namespace troupe::actors::queue {

struct counters {
  /// 0 until the first submission.
  std::int64_t next_cluster = 0;
  std::uint64_t next_serial = 1;
  std::uint64_t next_history = 1;
  std::uint64_t next_owed = 1;
  std::uint64_t newest_seq = 0;
  std::uint64_t feed_bytes = 0;
  /// As the pool has granted it, with the id to wrap to. Absent in a store of format 1.
  std::optional<int> numbering;
  std::int64_t wrap_floor = 1;
  std::int64_t highest_cluster = 0;
  std::uint64_t oldest_history = 1;
  /// Of history's records and the clusters'.
  std::uint64_t history_bytes = 0;
  /// For parcels and notices.
  std::uint64_t next_move = 1;
  TROUPE_FIELDS(next_cluster, next_serial, next_history, next_owed, newest_seq, feed_bytes, numbering,
                wrap_floor, highest_cluster, oldest_history, history_bytes, next_move)
};

/// The answer to a submission that had an idempotency key.
struct receipt {
  std::string owner;
  std::string key;
  int cluster = 0;
  int count = 0;
  std::int64_t time = 0;
  TROUPE_FIELDS(owner, key, cluster, count, time)
};

/// A cluster id that its owner has been given and has not used yet.
struct reservation {
  std::string owner;
  std::int64_t expires = 0;
  TROUPE_FIELDS(owner, expires)
};

/// Events that are committed, and not known to be on disk in the user's log.
struct owed_events {
  std::uint64_t number = 0;
  std::string owner;
  std::string path;
  std::string text;
  /// Not stored with the rest: recovery sets it to where in the log an earlier try could have begun.
  std::optional<std::uint64_t> tried_from;
  /// For submit events that were stored ahead of their cluster: its serial. They count only if it does.
  std::optional<std::uint64_t> stage;
  TROUPE_FIELDS(number, owner, path, text, stage)
};

/// Server → log writer, after a restart: a `log_offset` that is still stored.
struct settled_log {
  std::string owner;
  std::string path;
  std::uint64_t offset = 0;
};

/// Everything before it in a user's log has been settled.
struct log_offset {
  std::uint64_t offset = 0;
  TROUPE_FIELDS(offset)
};

/// Of a workflow's journal. It is counted, and not stored.
struct journal_size {
  std::uint64_t records = 0;
  std::uint64_t bytes = 0;
  /// Its nodes' jobs that were submitted and have not ended, wherever they are.
  std::int64_t open_jobs = 0;

  /// Returns the record's number.
  std::uint64_t add(std::string_view record);
};

/// Names the record in what `read` throws.
void for_each_record(const store::snapshot& stored, keys::kind of,
                     const std::function<void(std::string_view key, std::string_view record)>& read);

std::string cluster_record(const cluster& stored);
std::shared_ptr<const cluster> read_cluster(std::uint64_t serial, std::string_view record);

std::string job_record(const job& row);
job read_job(std::shared_ptr<const cluster> of, std::string_view record);

struct past_job {
  std::uint64_t serial = 0;
  /// Its own attributes, without the cluster's.
  classad::ad ad;
};
std::string history_record(const job& row);
past_job read_past_job(std::string_view record);

}  // namespace troupe::actors::queue
