#include "runtime/eventlog/reader.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <utility>

#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::eventlog {

namespace {

/// Takes pieces off the front of a line. Each step says whether it could.
struct scanner {
  std::string_view rest;

  bool skip(std::string_view expected) {
    if (!rest.starts_with(expected)) return false;
    rest.remove_prefix(expected.size());
    return true;
  }

  template <class Integer>
  bool number(Integer& value) {
    const auto [end, failure] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
    rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
    return failure == std::errc{};
  }

  bool field(int& value, int lowest, int highest) {
    return number(value) && value >= lowest && value <= highest;
  }
};

/// mktime looks at the time zone's file at every call, and a log has many events to a minute.
std::time_t local_time_of(std::tm time) {
  thread_local std::array<int, 5> last_minute{};
  thread_local std::time_t last_start = 0;
  const int seconds = std::exchange(time.tm_sec, 0);
  if (const std::array minute{time.tm_year, time.tm_mon, time.tm_mday, time.tm_hour, time.tm_min};
      minute != last_minute) {
    time.tm_isdst = -1;
    last_start = std::mktime(&time);
    last_minute = minute;
  }
  return last_start + seconds;
}

/// The old form of date has no year: it is the latest that does not put the event in the future.
int year_of(const std::tm& time) {
  const std::time_t tomorrow = std::time(nullptr) + 86400;
  std::tm latest{};
  ::localtime_r(&tomorrow, &latest);
  return latest.tm_year -
         (std::pair(time.tm_mon, time.tm_mday) > std::pair(latest.tm_mon, latest.tm_mday) ? 1 : 0);
}

/// `2026-01-31 12:00:00` or `01/31 12:00:00`, perhaps with `.123` and `Z`.
std::optional<std::time_t> scan_time(scanner& in) {
  std::tm time{};
  int first = 0;
  if (!in.field(first, 1, 9999)) return std::nullopt;
  const bool has_year = in.skip("-");
  int month = first;
  if (!(has_year ? in.field(month, 1, 12) && in.skip("-") : month <= 12 && in.skip("/"))) return std::nullopt;
  if (!(in.field(time.tm_mday, 1, 31) && (in.skip(" ") || in.skip("T")) && in.field(time.tm_hour, 0, 23) &&
        in.skip(":") && in.field(time.tm_min, 0, 59) && in.skip(":") && in.field(time.tm_sec, 0, 60))) {
    return std::nullopt;
  }
  if (std::int64_t fraction = 0; in.skip(".") && !in.number(fraction)) return std::nullopt;
  time.tm_mon = month - 1;
  time.tm_year = has_year ? first - 1900 : year_of(time);
  return in.skip("Z") ? ::timegm(&time) : local_time_of(time);
}

/// `005 (012.000.000) TIME TEXT`
std::optional<record> scan_header(std::string_view line) {
  if (line.size() < 6 || line[0] != '0' || line.substr(3, 2) != " (" || line[5] == '-') return std::nullopt;
  scanner in{line};
  record found;
  int subproc = 0;
  if (!(in.number(found.code) && in.skip(" (") && in.number(found.job.cluster) && in.skip(".") &&
        in.number(found.job.proc) && in.skip(".") && in.number(subproc) && in.skip(") "))) {
    return std::nullopt;
  }
  const auto when = scan_time(in);
  if (!when) return std::nullopt;
  found.when = *when;
  in.skip(" ");
  found.text.append(in.rest).append("\n");
  return found;
}

/// The last header on a line. A write that a crash cut short leaves the next event in the middle of one.
std::optional<record> last_header(std::string_view line) {
  for (auto at = line.rfind(" ("); at != std::string_view::npos && at >= 3; at = line.rfind(" (", at - 1)) {
    if (auto found = scan_header(line.substr(at - 3))) return found;
  }
  return std::nullopt;
}

std::string_view fault_of(std::string_view line) {
  if (line.find('\0') != std::string_view::npos) return "this is UTF-16 or binary data, not a job event log";
  if (line.starts_with('<') || line.starts_with('{'))
    return "only the classic event log can be read, not XML or JSON";
  return "this is not the start of an event, such as '000 (001.000.000) 2026-01-31 12:00:00 ...'";
}

}  // namespace

std::string_view host_of(const record& found) {
  constexpr std::string_view label = "host: ";
  const auto line = std::string_view(found.text).substr(0, found.text.find('\n'));
  const auto at = line.find(label);
  return at == std::string_view::npos ? "" : trim(line.substr(at + label.size()));
}

std::optional<exit_status> exit_status_of(const record& found) {
  scanner in{reason_of(found)};
  exit_status status;
  status.by_signal = in.skip("(0) Abnormal termination (signal ");
  if (!status.by_signal && !in.skip("(1) Normal termination (return value ")) return std::nullopt;
  return in.number(status.number) ? std::optional(status) : std::nullopt;
}

std::string_view reason_of(const record& found) {
  const auto rest = std::string_view(found.text).substr(found.text.find('\n') + 1);
  return trim(rest.substr(0, rest.find('\n')));
}

reader::reader(std::string name, std::uint64_t offset) : name_(std::move(name)), buffer_offset_(offset) {}

void reader::feed(std::string_view bytes) {
  buffer_.erase(0, position_);
  buffer_offset_ += std::exchange(position_, 0);
  buffer_ += bytes;
}

std::optional<std::string_view> reader::next_line() {
  const auto end = buffer_.find('\n', position_);
  const auto size = std::min(end, buffer_.size()) - position_;
  if (size + (open_ ? open_->text.size() : 0) > max_event_bytes) {
    throw input_error(name_, line_ + 1,
                      fmt::format("an event is longer than the limit of {} bytes", max_event_bytes));
  }
  if (end == std::string::npos) return std::nullopt;
  auto line = std::string_view(buffer_).substr(position_, size);
  position_ = end + 1;
  if (++line_ == 1 && line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
  while (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

std::optional<record> reader::next() {
  while (const auto line = next_line()) {
    const bool closing = line->starts_with("...") && trim(*line).size() == 3;
    if (closing && open_) {
      open_->end_offset = buffer_offset_ + position_;
      return std::exchange(open_, std::nullopt);
    }
    if (auto header = last_header(*line)) {
      open_ = std::move(header);
    } else if (open_) {
      open_->text.append(*line).append("\n");
    } else if (!closing && !trim(*line).empty()) {
      throw input_error(name_, line_, fault_of(*line));
    }
  }
  return std::nullopt;
}

std::optional<record> reader::finish() {
  const auto rest = std::string_view(buffer_).substr(position_);
  if (rest.find("\r...") != std::string_view::npos) {
    throw input_error(name_, line_ + 1, "lines end in a carriage return alone, not in LF or CRLF");
  }
  if (!open_ || rest != "...") return std::nullopt;
  position_ = buffer_.size();
  open_->end_offset = buffer_offset_ + position_;
  return std::exchange(open_, std::nullopt);
}

}  // namespace troupe::eventlog
