#include "cli/time_span.hpp"

#include <fmt/format.h>

#include <array>

#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

std::int64_t seconds_in_option(std::string_view option, const std::string& text) {
  constexpr std::array<std::int64_t, 4> seconds{1, 60, 3600, 86400};
  const auto unit =
      text.empty() ? std::string_view::npos : std::string_view("smhd").find(to_lower(text.back()));
  const bool has_unit = unit != std::string_view::npos;
  const std::int64_t count = to_integer(text.substr(0, text.size() - (has_unit ? 1 : 0))).value_or(0);
  const std::int64_t factor = has_unit ? seconds.at(unit) : 1;
  if (count < 1 || count > 3650 * seconds.back() / factor)
    throw input_error(
        fmt::format("{} {}: give a time such as 90s, 15m, 12h or 7d, up to 3650d", option, text));
  return count * factor;
}

}  // namespace troupe::cli
