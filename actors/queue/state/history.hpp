#pragma once

#include <map>

#include "actors/queue/state/records.hpp"
#include "store/store.hpp"

// History on disk: its records, their indexes, and dropping the oldest.
namespace troupe::actors::queue {

/// Gathers the index entries of one commit. Jobs of a cluster that end in a row share an entry.
class history_indexer {
public:
  void add(std::uint64_t number, const std::shared_ptr<const cluster>& of, store::batch& changes);
  void flush(store::batch& changes);

private:
  std::shared_ptr<const cluster> cluster_;
  std::uint64_t last_ = 0;
  std::uint64_t count_ = 0;
};

/// Of the jobs in history with any of these ids or owners, the numbers of the `most` newest before `before`,
/// the highest first. Some may have been dropped since.
std::vector<std::uint64_t> history_numbers(const store::snapshot& stored, const std::vector<id_pattern>& ids,
                                           const std::vector<std::string>& owners, std::uint64_t before,
                                           std::size_t most);

struct history_trimming {
  store::batch erasures;
  std::uint64_t bytes = 0;
  /// Where to go on next time.
  std::uint64_t oldest = 0;
  /// It stopped only to keep the batch small.
  bool more = false;
};

/// Drops the jobs from number `oldest` on, until `excess_bytes` have gone and the next ended at `keep_from`
/// or later. A cluster's record goes with the last job that needs it.
history_trimming trim_history(const store::snapshot& stored, std::uint64_t oldest, std::uint64_t excess_bytes,
                              std::int64_t keep_from);

/// For a store of format 1, which has only the index by job id: adds the others, and returns history's size.
std::uint64_t index_old_history(const store::snapshot& stored, store::batch& changes);

}  // namespace troupe::actors::queue
