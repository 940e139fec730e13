#include "runtime/classad/internal/times.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "runtime/classad/internal/lexer.hpp"
#include "runtime/system/text.hpp"

namespace troupe::classad {

namespace {

bool all_digits(std::string_view text) {
  return std::all_of(text.begin(), text.end(), is_digit);
}

/// The number that `text` begins with, or 0.
int leading_number(std::string_view text) {
  int number = 0;
  for (std::size_t i = 0; i < text.size() && is_digit(text[i]); ++i) number = number * 10 + (text[i] - '0');
  return number;
}

/// Cuts Z, +hhmm or +hh:mm off the end.
std::optional<std::int32_t> take_offset(std::string_view& text) {
  if (text.ends_with('Z') || text.ends_with('z')) {
    text.remove_suffix(1);
    return 0;
  }
  const std::size_t length = text.size() > 6 && text[text.size() - 3] == ':' ? 6 : 5;
  if (text.size() <= length) return std::nullopt;
  const auto zone = text.substr(text.size() - length);
  const auto hours = zone.substr(1, 2);
  const auto minutes = zone.substr(length - 2);
  if ((zone[0] != '+' && zone[0] != '-') || !all_digits(hours) || !all_digits(minutes)) return std::nullopt;
  text.remove_suffix(length);
  return (zone[0] == '-' ? -1 : 1) * (leading_number(hours) * 3600 + leading_number(minutes) * 60);
}

/// Cuts off the front whatever is no digit, and then a field of `width` characters if that many are left.
std::optional<int> take_date_field(std::string_view& text, std::size_t width) {
  while (!text.empty() && !is_digit(text.front())) text.remove_prefix(1);
  if (text.size() < width) return std::nullopt;
  const int field = leading_number(text.substr(0, width));
  text.remove_prefix(width);
  return field;
}

/// Cuts one of `marks` off the end, with the blanks before it.
bool take_mark(std::string_view& text, std::string_view marks) {
  if (text.empty() || marks.find(text.back()) == std::string_view::npos) return false;
  text = trim(text.substr(0, text.size() - 1));
  return true;
}

/// Cuts a number made of `characters` off the end, with the blanks before it.
double take_amount(std::string_view& text, std::string_view characters = "0123456789") {
  const auto start = text.find_last_not_of(characters) + 1;
  const double amount = std::strtod(std::string(text.substr(start)).c_str(), nullptr);
  text = trim(text.substr(0, start));
  return amount;
}

}  // namespace

duration_parts::duration_parts(double total_seconds) : negative(total_seconds < 0) {
  const double length = std::abs(total_seconds);
  const auto whole = value(length).as_integer().value_or(0);
  days = whole / seconds_per_day;
  hours = whole % seconds_per_day / 3600;
  minutes = whole % 3600 / 60;
  seconds = whole % 60;
  fraction = std::isfinite(length) ? length - std::floor(length) : 0;
}

std::int32_t local_offset(std::int64_t seconds) {
  std::tm fields{};
  const std::time_t clock = seconds;
  return ::localtime_r(&clock, &fields) != nullptr ? static_cast<std::int32_t>(fields.tm_gmtoff) : 0;
}

std::optional<std::tm> calendar_of(absolute_time time) {
  std::tm fields{};
  std::time_t clock = 0;
  if (__builtin_add_overflow(time.seconds, time.offset, &clock)) return std::nullopt;
  if (::gmtime_r(&clock, &fields) == nullptr) return std::nullopt;
  fields.tm_gmtoff = time.offset;
  return fields;
}

std::optional<absolute_time> parse_absolute_time(std::string_view text) {
  text = trim(text);
  const auto given_offset = take_offset(text);
  const auto year = take_date_field(text, 4);
  if (!year) return std::nullopt;
  std::tm fields{};
  fields.tm_year = *year - 1900;
  fields.tm_mon = take_date_field(text, 2).value_or(1) - 1;
  for (int* field : {&fields.tm_mday, &fields.tm_hour, &fields.tm_min, &fields.tm_sec}) {
    *field = take_date_field(text, 2).value_or(0);
  }
  if (take_date_field(text, 1)) return std::nullopt;
  const std::int64_t reading = ::timegm(&fields);
  const auto offset = given_offset ? *given_offset : local_offset(reading - local_offset(reading));
  return absolute_time{reading - offset, offset};
}

std::optional<relative_time> parse_relative_time(std::string_view text) {
  text = trim(text);
  take_mark(text, "sS");
  double seconds = take_amount(text, "0123456789.");
  if (take_mark(text, "mM:")) seconds += take_amount(text) * 60;
  if (take_mark(text, "hH:")) seconds += take_amount(text) * 3600;
  if (take_mark(text, "dD+")) seconds += take_amount(text) * seconds_per_day;
  if (take_mark(text, "-")) seconds = -seconds;
  if (!text.empty()) return std::nullopt;
  return relative_time{seconds};
}

std::string time_text(absolute_time time) {
  const auto fields = calendar_of(time).value_or(std::tm{});
  const auto zone = std::abs(std::int64_t{time.offset});
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}{}{:02}:{:02}", std::int64_t{fields.tm_year} + 1900,
                     fields.tm_mon + 1, fields.tm_mday, fields.tm_hour, fields.tm_min, fields.tm_sec,
                     time.offset > 0 ? '+' : '-', zone / 3600, zone / 60 % 60);
}

std::string time_text(relative_time time) {
  const duration_parts parts(time.seconds);
  std::string text = parts.negative ? "-" : "";
  if (parts.days > 0) text += fmt::format("{}+", parts.days);
  if (parts.days + parts.hours > 0) text += fmt::format("{:02}:", parts.hours);
  if (parts.days + parts.hours + parts.minutes > 0) text += fmt::format("{:02}:", parts.minutes);
  return text + fmt::format("{:02g}", static_cast<double>(parts.seconds) + parts.fraction);
}

bool has_exact_text(absolute_time time) {
  const auto read_back = parse_absolute_time(time_text(time));
  return read_back && value(*read_back) == value(time);
}

}  // namespace troupe::classad
