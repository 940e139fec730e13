#pragma once

#include <functional>
#include <optional>

#include "actors/queue/state/job_table.hpp"

namespace troupe::actors::queue {

/// Whether a costly constraint holds of a job. It counts while the job keeps that status.
struct constraint_finding {
  job_id job;
  job_status status = job_status::idle;
  bool holds = false;
};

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
  /// `advance` has stopped here, since the constraint is too costly for the server. It goes on after `take`.
  job_ptr costly_row = {};
  std::optional<constraint_finding> finding = {};

  bool done() const { return selector >= select.size(); }

  /// Before each row that it looks at, it asks `goes_on`, and it stops by itself after `batch_steps`. `act`
  /// gets each selected row that the caller may change, with its selector's counts. It may replace or erase
  /// that row.
  void advance(const job_table& jobs, std::int64_t now, const std::function<bool()>& goes_on,
               const std::function<void(const job_ptr&, change_count&)>& act);

  /// Evaluates the constraint on `costly_row`, on any thread.
  std::function<constraint_finding()> examination(std::int64_t now) const;
  void take(const constraint_finding& found);

  std::vector<id_pattern> named_ids() const;
};

}  // namespace troupe::actors::queue
