#pragma once

#include <string>
#include <vector>

#include "actors/protocol/gateway_messages.hpp"
#include "store/store.hpp"

namespace troupe::actors::queue {

/// The feed's events of one commit. Events that differ only in counting up the proc take one entry, so that a
/// command on a whole cluster costs little.
class feed_block {
public:
  /// Adds `count` events, for `first.job` and the procs after it. Their `seq` must follow the block's last.
  void add(const feed_event& first, int count);

  bool empty() const { return runs_.empty(); }
  std::uint64_t first_seq() const { return runs_.front().first.seq; }
  std::uint64_t last_seq() const;

  /// Appends the events after `page.position`, until the page holds `limit`.
  void fill(feed_page& page, std::size_t limit) const;

  std::string record() const;
  static feed_block read(std::string_view record);

private:
  struct event_run {
    feed_event first;
    int count = 0;
  };

  std::vector<event_run> runs_;
};

/// The stored events after `after`, which must be before `newest`.
feed_page read_stored_feed(const store::snapshot& stored, std::uint64_t after, std::uint64_t newest,
                           std::size_t limit);

/// The oldest blocks that together hold at least `bytes`.
struct feed_trimming {
  std::vector<std::string> keys;
  std::uint64_t bytes = 0;
};
feed_trimming oldest_feed_blocks(const store::snapshot& stored, std::uint64_t bytes);

}  // namespace troupe::actors::queue
