#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/process/transfer.hpp"
#include "runtime/system/fields.hpp"

// How a gateway drives a shell beside a running job. The keeper holds all the state and speaks only when
// asked, and every call may be repeated. So a terminal outlasts lost messages and a restart of its node.
namespace troupe::process {

/// The most input in a call, and the most of each output in an answer.
inline constexpr std::size_t terminal_piece_bytes = std::size_t{256} << 10;
/// A `read` or `write` that can do nothing is answered after this long.
inline constexpr std::chrono::seconds longest_terminal_wait{5};

struct window_size {
  std::uint16_t rows = 0;
  std::uint16_t columns = 0;
  TROUPE_FIELDS(rows, columns)
};

struct terminal_wish {
  /// For the shell's -c. Without one, the shell reads its input.
  std::string command;
  /// The first that exists is taken, or else /bin/sh.
  std::vector<std::string> shells;
  /// Otherwise the three streams are pipes.
  bool has_tty = false;
  /// For TERM.
  std::string type;
  /// A job that waits for a terminal ends with this one.
  bool ends_job = false;
  /// The terminal is closed after this long without a call.
  std::int64_t lease_ms = 90'000;
  TROUPE_FIELDS(command, shells, has_tty, type, ends_job, lease_ms)
};

/// Answered by one `terminal_answer`. It is no `keeper_request`: see `job_started::opens_terminals`.
struct terminal_call {
  enum class kind : std::uint8_t {
    open,
    /// Asks for the piece of output numbered `position`, from 0. The one before is then forgotten.
    read,
    /// Offers the input from the byte `position` on.
    write,
    /// Sets the window, and like every call renews the lease.
    touch,
    close
  };
  kind what = kind::touch;
  /// The caller picks it at random.
  std::uint64_t terminal = 0;
  std::uint64_t number = 0;
  terminal_wish wish;
  window_size window;
  std::uint64_t position = 0;
  std::string input;
  bool input_ends = false;
  TROUPE_FIELDS(what, terminal, number, wish, window, position, input, input_ends)
};

struct terminal_answer {
  /// That of the call.
  std::uint64_t number = 0;
  /// There is no such terminal any more.
  failure failed;
  /// Of the job's first process, after `open`.
  int job_pid = 0;
  /// For the next `read` or `write`.
  std::uint64_t position = 0;
  std::string output;
  std::string error;
  /// In the last piece of output, when none of the terminal's processes is left: as a shell would give it.
  std::optional<int> status;
  TROUPE_FIELDS(number, failed, job_pid, position, output, error, status)
};

}  // namespace troupe::process

MSGPACK_ADD_ENUM(troupe::process::terminal_call::kind)
