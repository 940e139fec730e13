#pragma once

#include "actors/queue/state/job_command.hpp"
#include "actors/queue/state/move_book.hpp"
#include "actors/queue/state/receipt_book.hpp"

namespace troupe::actors::queue {

/// The queue as the store holds it.
struct recovered_queue {
  counters numbers;
  job_table jobs;
  receipt_book receipts;
  std::map<int, reservation> reservations;
  move_book moves;
  /// Those that a crash cut short.
  std::map<std::uint64_t, job_command> commands;
  /// By workflow.
  std::map<int, journal_size> journals;
  /// Oldest first.
  std::vector<owed_events> owed;
  std::vector<settled_log> settled_logs;
  /// Erases what a crash left unfinished.
  store::batch clean_up;
};

/// Throws if a record cannot be read, rather than return a shorter queue.
recovered_queue recover(const store::snapshot& stored);

}  // namespace troupe::actors::queue
