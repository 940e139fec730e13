#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runtime/process/confinement_messages.hpp"
#include "runtime/process/terminal_messages.hpp"
#include "runtime/process/transfer.hpp"
#include "runtime/system/fields.hpp"

// What a slot and its keeper say to each other. A keeper runs one job at a time, job after job:
//
//   run_job [feed_input → input_taken]* [want_inputs [feed_input → input_taken]*]* → job_started
//   → [usage_report | streamed_output]* → job_ended [pack_outputs [pull_output → packed_output]*]
//
// After `run_again`, it goes on from just after `job_started`.
// `start_failed` replaces everything from `job_started` on. `attempt` numbers the run, and the keeper repeats
// it in each event, so that a late event cannot be mistaken for the next job's.
namespace troupe::process {

/// In `arguments`, `environment` and paths, this prefix stands for the sandbox, whose name the keeper picks.
/// A NUL cannot occur in a user's text.
inline constexpr std::string_view sandbox_marker{"\0sandbox", 8};

/// How a keeper comes by the inputs whose content is not in their stream.
struct input_options {
  /// The bound of the machine's cache; 0 for no cache.
  std::int64_t cache_bytes = 0;
  /// Only files that were cached for this user are taken from there.
  std::string user;
  /// For how long a web server may be silent.
  int url_patience_s = 60;
  TROUPE_FIELDS(cache_bytes, user, url_patience_s)
};

struct run_job {
  std::uint64_t attempt = 0;
  /// Absolute, or relative to the working folder. PATH is not searched.
  std::string executable;
  /// From argv[0] on.
  std::vector<std::string> arguments;
  /// NAME=VALUE. The job gets nothing else.
  std::vector<std::string> environment;
  /// Empty for the sandbox.
  std::string working_folder;
  /// Absolute, or relative to the working folder; empty for /dev/null. Output and error may be one file.
  std::string input;
  std::string output;
  std::string error;
  /// Send what the job writes there as `streamed_output`, while it runs.
  bool stream_output = false;
  bool stream_error = false;
  /// Written to .job.ad and .machine.ad in the sandbox.
  std::string job_ad;
  std::string machine_ad;
  /// Wait for a stream of input files before starting.
  bool has_inputs = false;
  int nice = 0;
  /// If positive, the job's input ends when a terminal with `ends_job` has closed, or none is open after
  /// this.
  std::int64_t awaits_terminal_ms = 0;
  /// Its input is a tty, which becomes its controlling one. Only a keeper sets this.
  bool takes_terminal = false;
  input_options inputs;
  job_limits limits;
  std::optional<container_order> container;
  run_terms terms;
  TROUPE_FIELDS(attempt, executable, arguments, environment, working_folder, input, output, error,
                stream_output, stream_error, job_ad, machine_ad, has_inputs, nice, awaits_terminal_ms, inputs,
                limits, container, terms)
};

/// Answered by `input_taken`, or by `start_failed` once.
struct feed_input {
  chunk part;
  TROUPE_FIELDS(part)
};

/// Sends `signal` to the job's first process, and kills the whole tree after `grace_ms`; with 0, at once. A
/// job that has not started yet never will: the answer is `start_failed` at the stage `stopped`. After the
/// end it does nothing.
struct stop_job {
  int signal = 0;
  std::int64_t grace_ms = 0;
  TROUPE_FIELDS(signal, grace_ms)
};

/// Unless renewed within `remaining_ms`, the keeper kills the job. A keeper starts with no lease. Once one
/// has run out, jobs fail at the stage `stopped` until the next renewal.
struct renew_lease {
  std::int64_t remaining_ms = 0;
  /// Whether time passes while the machine is suspended.
  bool counts_sleep = true;
  TROUPE_FIELDS(remaining_ms, counts_sleep)
};

/// Allows the next `streamed_output`. `job_ended` waits until all has been streamed, unless the lease ran
/// out.
struct stream_taken : no_fields {};

/// Opens the stream of outputs, or starts it again from its beginning.
struct pack_outputs {
  output_selection selection;
  TROUPE_FIELDS(selection)
};

/// Answered by one `packed_output`; by nothing after the last chunk.
struct pull_output : no_fields {};

/// Starts a job that has ended once more, in the sandbox as it is. Only with `run_terms::may_run_again`.
struct run_again {
  std::uint64_t attempt = 0;
  TROUPE_FIELDS(attempt)
};

/// Answered by `file_peeked`. It is no `keeper_request`, which every keeper must understand: see
/// `job_started::answers_peeks`.
struct peek_file {
  std::uint64_t number = 0;
  bool is_error = false;
  std::uint64_t offset = 0;
  std::uint64_t most = 0;
  TROUPE_FIELDS(number, is_error, offset, most)
};

/// New alternatives go at the end: the index is on the wire.
using keeper_request = std::variant<run_job, feed_input, stop_job, renew_lease, stream_taken, pack_outputs,
                                    pull_output, run_again>;

/// Of the job's whole process tree.
struct usage {
  std::int64_t user_cpu_us = 0;
  std::int64_t system_cpu_us = 0;
  std::int64_t peak_memory_kib = 0;
  std::int64_t disk_kib = 0;
  TROUPE_FIELDS(user_cpu_us, system_cpu_us, peak_memory_kib, disk_kib)
};

struct input_taken {
  std::uint64_t attempt = 0;
  TROUPE_FIELDS(attempt)
};

/// Asks for a further stream, of files that the first only offered. The stream before it has ended.
struct want_inputs {
  std::uint64_t attempt = 0;
  /// Places among the offers, from 0.
  std::vector<std::uint32_t> offers;
  TROUPE_FIELDS(attempt, offers)
};

struct job_started {
  std::uint64_t attempt = 0;
  int pid = 0;
  std::string sandbox;
  /// A keeper that was adopted from an older release does not, and a `peek_file` would end it.
  bool answers_peeks = false;
  /// Likewise for a `terminal_call`.
  bool opens_terminals = false;
  TROUPE_FIELDS(attempt, pid, sandbox, answers_peeks, opens_terminals)
};

enum class start_stage : std::uint8_t {
  sandbox,
  input_files,
  working_folder,
  input,
  output,
  execute,
  stopped,
  /// The keeper has a slot's uid, under which no job runs outside the sandbox.
  account,
  /// The container's image is missing, or cannot be pulled or unpacked.
  image,
  /// Apptainer ended before the job began.
  container
};

struct start_failed {
  std::uint64_t attempt = 0;
  start_stage stage = start_stage::execute;
  failure cause;
  TROUPE_FIELDS(attempt, stage, cause)
};

/// Sent now and then while a job runs, when the figures have changed.
struct usage_report {
  std::uint64_t attempt = 0;
  usage used;
  TROUPE_FIELDS(attempt, used)
};

struct streamed_output {
  std::uint64_t attempt = 0;
  bool is_error = false;
  std::uint64_t offset = 0;
  std::string bytes;
  TROUPE_FIELDS(attempt, is_error, offset, bytes)
};

/// No process of the job is left. Output and error files outside the sandbox are on disk, or `unsynced` says
/// why not.
struct job_ended {
  std::uint64_t attempt = 0;
  /// The exit code, or with `by_signal` the signal.
  int code = 0;
  bool by_signal = false;
  /// A `stop_job` came while the job still ran.
  bool stopped = false;
  bool lease_expired = false;
  usage used;
  /// The sandbox was its working folder.
  bool in_sandbox = false;
  failure unsynced;
  /// Not 0 if it was killed for passing this limit.
  std::int64_t passed_memory_mib = 0;
  TROUPE_FIELDS(attempt, code, by_signal, stopped, lease_expired, used, in_sandbox, unsynced,
                passed_memory_mib)
};

/// A missing or unreadable output does not show here: it travels in the stream, and the receiver reports it.
struct packed_output {
  std::uint64_t attempt = 0;
  chunk part;
  TROUPE_FIELDS(attempt, part)
};

/// A piece of the running job's standard output or error.
struct file_peeked {
  /// That of the `peek_file`.
  std::uint64_t number = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::string bytes;
  /// Without an errno if no job is running.
  failure failed;
  TROUPE_FIELDS(number, offset, size, bytes, failed)
};

/// The keeper itself died, or could not be started. Nothing follows. The launcher kills what it left.
struct keeper_lost {
  std::string cause;
  TROUPE_FIELDS(cause)
};

using keeper_event =
    std::variant<input_taken, job_started, start_failed, usage_report, streamed_output, job_ended,
                 packed_output, keeper_lost, want_inputs, file_peeked, terminal_answer>;

}  // namespace troupe::process

MSGPACK_ADD_ENUM(troupe::process::start_stage)
