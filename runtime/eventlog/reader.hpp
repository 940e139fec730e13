#pragma once

#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/eventlog/events.hpp"

namespace troupe::eventlog {

/// An event as found in a log, of any of HTCondor's kinds.
struct record {
  int code = 0;  ///< Compare with `terminated::code` and the like.
  job_id job;
  std::time_t when = 0;
  /// From after the time to before the closing "...", with LF for CRLF: "Job was held.\n\tREASON\n...".
  std::string text;
  /// The offset in the log just past this event.
  std::uint64_t end_offset = 0;
};

/// The address in a `submitted` or `executing` record.
std::string_view host_of(const record& found);

/// How a `terminated` record's job ended.
std::optional<exit_status> exit_status_of(const record& found);

/// The first indented line: the reason of a `held`, `released`, `aborted` or `shadow_exception` record.
std::string_view reason_of(const record& found);

inline constexpr std::size_t max_event_bytes = std::size_t{1} << 20;

/// Finds the events in a log that arrives in pieces of any size, written by Troupe or by HTCondor.
class reader {
public:
  /// `name` is for messages. The first byte fed is at `offset` in the log.
  explicit reader(std::string name, std::uint64_t offset = 0);

  void feed(std::string_view bytes);

  /// The next whole event. An unfinished last event waits for more bytes, and one that a crash cut short is
  /// skipped when the next begins. Throws input_error, with the line, for what is no classic event log.
  std::optional<record> next();

  /// At the end of the log, once `next` has nothing: the last event, if it lacks only its final line end.
  std::optional<record> finish();

private:
  std::optional<std::string_view> next_line();

  std::string name_;
  std::string buffer_;
  std::size_t position_ = 0;
  std::uint64_t buffer_offset_;
  int line_ = 0;
  std::optional<record> open_;
};

}  // namespace troupe::eventlog
