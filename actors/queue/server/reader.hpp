#pragma once

#include <deque>

#include "actors/protocol/actor.hpp"
#include "actors/protocol/mirror_pages.hpp"
#include "actors/queue/state/feed.hpp"
#include "actors/queue/state/lineage.hpp"
#include "actors/queue/state/search.hpp"

namespace troupe::actors::queue {

/// Server → reader: a client's request, once all that it may see is on disk.
struct job_query {
  requester asker;
  find_jobs query;
  /// For the queue.
  queue_slice slice;
};
struct feed_query {
  requester asker;
  read_feed query;
};

/// Server → reader, which answers the server with a `feed_trimming`.
struct find_oldest_events {
  std::uint64_t bytes = 0;
};

/// Answers queries for the server, so that no search delays a job. What reads the disk or evaluates a user's
/// constraint runs as a task of the store. It also gets each commit's `feed_block`, for the clients that are
/// up to date. The mirror gets its pages here.
class reader : public actor {
public:
  /// How long a client waits for an event before it gets an empty page; one that has gone is thus forgotten.
  static constexpr std::chrono::seconds longest_wait{60};

  reader(store::store& stored, std::uint64_t newest_seq) : store_(stored), newest_seq_(newest_seq) {}

  void wake() override;

private:
  struct waiting_client {
    feed_query request;
    time_point until;
  };
  struct task_result {
    requester asker;
    message content;
  };

  void start() override;
  bool receive(const message& content) override;
  void on_jobs(job_query& request);
  void on_feed(feed_query& request);
  void on_block(const feed_block& block);
  void on_oldest(const find_oldest_events& request);
  void on_follow(const follow_store&);
  void on_lineage(lineage& lives);
  void on_mirror_page(read_mirror_page& request);
  void on_result(task_result& result);
  void answer_from_store(requester asker, std::function<message(const store::snapshot&)> task);

  store::store& store_;
  std::uint64_t newest_seq_;
  const std::uint64_t seq_at_start_ = newest_seq_;
  bool mirrored_ = false;
  std::deque<waiting_client> waiting_;
};

}  // namespace troupe::actors::queue
