#pragma once

#include "actors/queue/state/job_table.hpp"

namespace troupe::actors::queue {

/// Goes through the jobs that a command selects, a few at a time, while the queue changes around it.
struct selection_walk {
  caller by;
  std::vector<job_selector> select;
  /// Jobs that come into the queue after the command has begun have this serial, or a later one.
  std::uint64_t later_serial = 0;

  /// Where it goes on.
  std::size_t selector = 0;
  job_id from = {};
  /// One for each selector that it has reached.
  std::vector<change_count> counts = {};
  /// Unless it is named by id, a node's job is left to its workflow.
  bool skips_nodes = false;

  bool done() const { return selector >= select.size(); }

  /// Before each row that it looks at, it asks `goes_on`. `act` gets each selected row that the caller may
  /// change, with its selector's counts. It may replace or erase that row.
  void advance(const job_table& jobs, std::int64_t now, const std::function<bool()>& goes_on,
               const std::function<void(const job_ptr&, change_count&)>& act);

  std::vector<id_pattern> named_ids() const;
};

}  // namespace troupe::actors::queue
