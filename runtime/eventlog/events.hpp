#pragma once

#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runtime/system/job_id.hpp"

// The events of HTCondor's classic job event log.
namespace troupe::eventlog {

using troupe::job_id;

struct cpu_time {
  std::int64_t user_seconds = 0;
  std::int64_t system_seconds = 0;
};

/// What one run, or all runs of a job, used.
struct usage {
  cpu_time cpu;
  std::int64_t bytes_sent = 0;  ///< By the job: its outputs.
  std::int64_t bytes_received = 0;
};

/// A row of the "Partitionable Resources" table. What is not known stays blank.
struct resource {
  std::string name;  ///< "Cpus", "Disk" (KiB), "Memory" (MiB). The rows print in the order given.
  std::optional<double> used;
  std::optional<double> requested;
  std::optional<double> allocated;
};

struct exit_status {
  bool by_signal = false;
  int number = 0;  ///< The exit code, or the signal.
};

struct submitted {
  static constexpr int code = 0;
  std::string host;        ///< "<127.0.0.1:9618>"
  std::string log_notes;   ///< "DAG Node: A"
  std::string user_notes;  ///< submit_event_notes
  /// Of a submit requirement.
  std::string warning = {};
};

struct executing {
  static constexpr int code = 1;
  std::string host;
  /// Empty for a job outside any slot, whose event then ends after the host.
  std::string slot_name;
  std::string scratch_folder;
  std::int64_t cpus = 0;
  std::int64_t disk_kib = 0;
  std::int64_t memory_mib = 0;
};

struct evicted {
  static constexpr int code = 4;
  usage run;
  /// Set if the job exited and its policy runs it again.
  std::optional<exit_status> requeued_after;
  std::string reason;
  int reason_code = 0;
  int reason_subcode = 0;
  std::vector<resource> resources;
};

struct terminated {
  static constexpr int code = 5;
  exit_status status;
  std::string core_file;
  usage run;
  usage total;
  std::vector<resource> resources;
};

struct image_size {
  static constexpr int code = 6;
  std::int64_t image_kib = 0;
  std::int64_t memory_mib = 0;
  std::int64_t resident_kib = 0;
};

struct shadow_exception {
  static constexpr int code = 7;
  std::string message;
  std::int64_t bytes_sent = 0;
  std::int64_t bytes_received = 0;
};

struct aborted {
  static constexpr int code = 9;
  std::string reason;
};

struct held {
  static constexpr int code = 12;
  std::string reason;
  int reason_code = 0;
  int reason_subcode = 0;
};

struct released {
  static constexpr int code = 13;
  std::string reason;
};

using event = std::variant<submitted, executing, evicted, terminated, image_size, shadow_exception, aborted,
                           held, released>;

/// Appends one whole event, through its closing "...\n", with `when` in the local time zone. No text in
/// `what` can end the event or start another. Any thread may call it.
void append_event(std::string& log, job_id job, std::time_t when, const event& what);

struct time_style {
  bool utc = false;
  /// Otherwise the old form, `01/31 12:00:00`.
  bool iso_date = true;
};

/// Appends how every event begins: `005 (012.000.000) 2026-01-31 12:00:00 `.
void append_header(std::string& log, int code, job_id job, std::time_t when, time_style style = {});

/// `2026-01-31T12:00:00`, with a `Z` in UTC.
std::string iso_time(std::time_t when, bool utc);

}  // namespace troupe::eventlog
