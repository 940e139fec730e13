#include <fmt/format.h>

#include <algorithm>

#include "runtime/classad/internal/function.hpp"
#include "runtime/classad/internal/times.hpp"

namespace troupe::classad {

namespace {

absolute_time in_local_zone(std::int64_t seconds) {
  return {seconds, local_offset(seconds)};
}

/// An integer, real or relative time as whole seconds.
std::optional<std::int64_t> seconds_in(const value& given) {
  const auto type = given.type();
  const bool fits =
      type == value_type::integer || type == value_type::real || type == value_type::relative_time;
  return fits ? convert_to_integer(given) : std::nullopt;
}

value current_time(const call& args) {
  return value(in_local_zone(args.machine.now()));
}

value time_zone_offset(const call& args) {
  return value(relative_time{static_cast<double>(local_offset(args.machine.now()))});
}

value day_time(const call& args) {
  const auto [seconds, offset] = in_local_zone(args.machine.now());
  return value(relative_time{static_cast<double>((seconds + offset) % seconds_per_day)});
}

value to_absolute_time(const call& args) {
  if (args.size() == 0) return current_time(args);
  value given = args[0];
  const auto offset = seconds_in(args.optional(1, 0));
  if (!offset || !std::in_range<std::int32_t>(*offset)) return value::error();
  if (given.type() == value_type::absolute_time) return given;
  std::optional<absolute_time> time;
  if (all_strings(given)) time = parse_absolute_time(given.text());
  if (const auto seconds = seconds_in(given)) time = in_local_zone(*seconds);
  if (!time) return unfit(given);
  if (args.size() == 2) time->offset = static_cast<std::int32_t>(*offset);
  return value(*time);
}

value to_relative_time(const call& args) {
  const value given = args[0];
  if (all_strings(given)) {
    const auto span = parse_relative_time(given.text());
    return span ? value(*span) : value::error();
  }
  const auto seconds = given.type() != value_type::boolean ? convert_to_real(given) : std::nullopt;
  return seconds ? value(relative_time{*seconds}) : unfit(given);
}

/// A field of a date as it reads in this machine's zone.
template <int std::tm::*Field, int Origin = 0>
value date_field(const value& given) {
  const auto date = given.as_absolute_time();
  const auto fields = date ? calendar_of(in_local_zone(date->seconds)) : std::nullopt;
  return fields ? value(std::int64_t{*fields.*Field} + Origin) : value::error();
}

template <std::int64_t duration_parts::*Field>
value duration_field(const value& given) {
  const auto span = given.as_relative_time();
  if (!span) return value::error();
  const duration_parts parts(span->seconds);
  return parts.negative ? -(parts.*Field) : parts.*Field;
}

template <int std::tm::*OfDate, std::int64_t duration_parts::*OfDuration>
value clock_field(const value& given) {
  return given.as_relative_time() ? duration_field<OfDuration>(given) : date_field<OfDate>(given);
}

template <value (*Field)(const value&)>
value get_field(const call& args) {
  return Field(args[0]);
}

/// A date, or a number of seconds since 1970.
std::optional<absolute_time> date_in(const value& given) {
  if (given.type() == value_type::relative_time) return std::nullopt;
  const auto seconds = seconds_in(given);
  return seconds ? in_local_zone(*seconds) : given.as_absolute_time();
}

value split_duration(relative_time span) {
  const duration_parts parts(span.seconds);
  std::array<std::int64_t, 3> whole{parts.days, parts.hours, parts.minutes};
  double seconds = static_cast<double>(parts.seconds) + parts.fraction;
  if (parts.negative) {
    // The first field that is not zero carries the sign.
    auto* first = std::find_if(whole.begin(), whole.end(), [](auto field) { return field != 0; });
    if (first != whole.end()) *first = -*first;
    if (first == whole.end()) seconds = -seconds;
  }
  return value(ad{{"Type", "RelativeTime"},
                  {"Days", whole[0]},
                  {"Hours", whole[1]},
                  {"Minutes", whole[2]},
                  {"Seconds", seconds}});
}

value split_time(const call& args) {
  const value given = args[0];
  const auto date = date_in(given);
  const auto fields = date ? calendar_of(*date) : std::nullopt;
  if (!fields && !given.as_relative_time()) return unfit(given);
  args.machine.spend(16 * steps_per_allocation);
  const expr parts = !fields ? split_duration(*given.as_relative_time())
                             : value(ad{{"Type", "AbsoluteTime"},
                                        {"Year", std::int64_t{fields->tm_year} + 1900},
                                        {"Month", fields->tm_mon + 1},
                                        {"Day", fields->tm_mday},
                                        {"Hours", fields->tm_hour},
                                        {"Minutes", fields->tm_min},
                                        {"Seconds", fields->tm_sec},
                                        {"Offset", date->offset}});
  // Evaluating an ad is what gives it a scope.
  return args.machine.evaluate(parts, args.scope);
}

/// The date in an ad such as splitTime() makes.
std::optional<std::tm> calendar_in(const call& args, const value& parts) {
  const auto field = [&](const name& key, int otherwise) {
    const expr* found = parts.as_ad()->find(key);
    if (found == nullptr) return otherwise;
    const auto number = args.machine.evaluate({found, internals::annex(parts)}).as_integer();
    return static_cast<int>(std::clamp<std::int64_t>(number.value_or(otherwise), -1'000'000, 1'000'000));
  };
  std::tm fields{};
  fields.tm_year = field("Year", 1900) - 1900;
  fields.tm_mon = field("Month", 1) - 1;
  fields.tm_mday = field("Day", 0);
  fields.tm_hour = field("Hours", 0);
  fields.tm_min = field("Minutes", 0);
  fields.tm_sec = field("Seconds", 0);
  return calendar_of({::timegm(&fields), 0});
}

value format_time(const call& args) {
  const value given = args.size() > 0 ? args[0] : value(args.machine.now());
  const auto format = args.optional(1, "%c").as_string();
  const auto date = date_in(given);
  auto fields = given.as_ad() != nullptr ? calendar_in(args, given)
                : date                   ? calendar_of(*date)
                                         : std::nullopt;
  if (!fields || !format) return value::error();
  // With no name here, %Z gives the machine's zone.
  fields->tm_zone = nullptr;
  std::array<char, 1024> text{};
  args.machine.spend(8 * steps_per_allocation);
  return std::string_view(text.data(), std::strftime(text.data(), text.size(), format->c_str(), &*fields));
}

value interval(const call& args) {
  const auto total = convert_to_integer(args[0]);
  if (!total) return value::error();
  const duration_parts parts(static_cast<double>(*total));
  const char* sign = parts.negative ? "-" : "";
  if (parts.days > 0) {
    return fmt::format("{}{}+{:02}:{:02}:{:02}", sign, parts.days, parts.hours, parts.minutes, parts.seconds);
  }
  if (parts.hours > 0)
    return fmt::format("{}{}:{:02}:{:02}", sign, parts.hours, parts.minutes, parts.seconds);
  if (parts.minutes > 0) return fmt::format("{}{}:{:02}", sign, parts.minutes, parts.seconds);
  return fmt::format("{}", *total);
}

}  // namespace

std::span<const function> time_functions() {
  static constexpr function table[] = {
      {"time", 0, 0, [](const call& args) { return value(args.machine.now()); }},
      {"currentTime", 0, 0, current_time},
      {"timeZoneOffset", 0, 0, time_zone_offset},
      {"dayTime", 0, 0, day_time},
      {"absTime", 0, 2, to_absolute_time},
      {"relTime", 1, 1, to_relative_time},
      {"getYear", 1, 1, get_field<date_field<&std::tm::tm_year, 1900>>},
      {"getMonth", 1, 1, get_field<date_field<&std::tm::tm_mon, 1>>},
      {"getDayOfYear", 1, 1, get_field<date_field<&std::tm::tm_yday>>},
      {"getDayOfMonth", 1, 1, get_field<date_field<&std::tm::tm_mday>>},
      {"getDayOfWeek", 1, 1, get_field<date_field<&std::tm::tm_wday>>},
      {"getDays", 1, 1, get_field<duration_field<&duration_parts::days>>},
      {"getHours", 1, 1, get_field<clock_field<&std::tm::tm_hour, &duration_parts::hours>>},
      {"getMinutes", 1, 1, get_field<clock_field<&std::tm::tm_min, &duration_parts::minutes>>},
      {"getSeconds", 1, 1, get_field<clock_field<&std::tm::tm_sec, &duration_parts::seconds>>},
      {"splitTime", 1, 1, split_time},
      {"formatTime", 0, 2, format_time},
      {"interval", 1, 1, interval},
  };
  return table;
}

}  // namespace troupe::classad
