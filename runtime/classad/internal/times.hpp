#pragma once

#include <ctime>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/classad/value.hpp"

namespace troupe::classad {

inline constexpr std::int64_t seconds_per_day = 86'400;

/// A duration without its sign, cut into the fields that are shown.
struct duration_parts {
  explicit duration_parts(double total_seconds);

  bool negative;
  std::int64_t days;
  std::int64_t hours;
  std::int64_t minutes;
  std::int64_t seconds;
  double fraction;
};

/// The offset of this machine's time zone at that time, in seconds east of UTC.
std::int32_t local_offset(std::int64_t seconds);

/// The date and time as they read at the time's own offset. Empty if the year does not fit.
std::optional<std::tm> calendar_of(absolute_time time);

/// 2024-02-29T12:00:00+02:00, with any separators or none. Without an offset it is local time.
std::optional<absolute_time> parse_absolute_time(std::string_view text);

/// -1+02:03:04.5 or 1d 2h 3m 4.5s; leading fields may be left out.
std::optional<relative_time> parse_relative_time(std::string_view text);

std::string time_text(absolute_time time);
std::string time_text(relative_time time);

/// Whether `time_text` reads back as the same time, which it does not for a year of other than four digits.
bool has_exact_text(absolute_time time);

}  // namespace troupe::classad
