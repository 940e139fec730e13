#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/system/job_id.hpp"

namespace troupe::actors {

/// Stored by number, so new kinds go at the end.
enum class event_kind : std::uint8_t {
  submitted,
  started,
  evicted,
  terminated,
  /// It exited, and its policy runs it again.
  requeued,
  held,
  released,
  removed,
  edited,
  /// It has left for another server, which `reason` names.
  moved_out,
  /// It has come from another server, which `reason` names.
  moved_in,
};

std::string_view to_string(event_kind kind);

/// One entry of the server's ordered feed. `seq` counts from 1 without gaps.
struct feed_event {
  std::uint64_t seq = 0;
  std::int64_t time = 0;
  job_id job;
  std::string owner;
  event_kind kind = event_kind::submitted;
  /// For `terminated` and `requeued`: the exit code, or with `by_signal` the signal.
  int code = 0;
  bool by_signal = false;
  /// For `evicted`, `held`, `released` and `removed`.
  std::string reason;
  /// Of the job's cluster in this server's store.
  std::uint64_t serial = 0;
  /// For `started`: the slot's name, and the CPUs that the job has there.
  std::string machine = {};
  int cpus = 0;
};

}  // namespace troupe::actors
