#include "cli/output/times.hpp"

#include <fmt/format.h>

#include <ctime>
#include <optional>

namespace troupe::cli {

namespace {

std::optional<std::tm> local_calendar(std::time_t since_1970) {
  std::tm parts{};
  if (since_1970 <= 0 || ::localtime_r(&since_1970, &parts) == nullptr) return std::nullopt;
  return parts;
}

}  // namespace

std::string format_duration(std::int64_t seconds) {
  if (seconds < 0) return "[?????]";
  return fmt::format("{:3}+{:02}:{:02}:{:02}", seconds / 86'400, seconds / 3'600 % 24, seconds / 60 % 60,
                     seconds % 60);
}

std::string format_date(std::int64_t since_1970) {
  const auto parts = local_calendar(since_1970);
  if (!parts) return "    ???    ";
  return fmt::format("{:2}/{:<2} {:02}:{:02}", parts->tm_mon + 1, parts->tm_mday, parts->tm_hour,
                     parts->tm_min);
}

std::string format_timestamp(std::int64_t since_1970) {
  const auto parts = local_calendar(since_1970);
  if (!parts) return "???";
  return fmt::format("{:02}/{:02}/{:02} {:02}:{:02}:{:02}", parts->tm_mon + 1, parts->tm_mday,
                     parts->tm_year % 100, parts->tm_hour, parts->tm_min, parts->tm_sec);
}

}  // namespace troupe::cli
