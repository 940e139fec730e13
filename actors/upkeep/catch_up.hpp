#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "actors/manager/ids/id_ledger.hpp"
#include "actors/queue/state/records.hpp"

namespace troupe::actors::upkeep {

/// Moves the counters of a store that has been set back in time past what the node has given out since: job
/// ids, the epochs of attempts, and the numbers of the feed.
class catch_up {
public:
  /// Without a whole later store, so many submissions are taken to have come since.
  static constexpr std::int64_t unknown_submissions = 10'000;

  explicit catch_up(const store::snapshot& earlier);

  /// Takes a record of the store as it was later. One that it cannot read tells nothing.
  void learn(std::string_view key, std::string_view record);

  struct outcome {
    store::batch changes;
    /// No job will get a lower cluster id, until ids wrap.
    std::int64_t next_cluster = 0;
  };
  /// `knows_all` says that it has learnt every record of the latest store. `next_cluster` replaces the guess
  /// that it makes otherwise.
  outcome finish(const store::snapshot& earlier, bool knows_all,
                 std::optional<std::int64_t> next_cluster) const;

private:
  std::optional<queue::counters> later_counters_;
  manager::id_ledger later_ledger_;
  /// By the keys of the jobs in the earlier queue.
  std::map<std::string, std::int64_t, std::less<>> later_epochs_;
};

}  // namespace troupe::actors::upkeep
