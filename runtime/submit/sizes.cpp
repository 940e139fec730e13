#include "runtime/submit/sizes.hpp"

#include <algorithm>
#include <string>

#include "runtime/system/text.hpp"

namespace troupe::submit {

std::optional<std::int64_t> parse_size(std::string_view text, std::int64_t unit) {
  text = trim(text);
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  const std::string suffix = to_lower(trim(text.substr(number.size())));
  if (number.empty() || number == "." || std::ranges::count(number, '.') > 1) return std::nullopt;
  std::int64_t scale = unit;
  if (!suffix.empty()) {
    const auto power = std::string_view("kmgt").find(suffix.front());
    if (power == std::string_view::npos || (suffix.size() > 1 && suffix.substr(1) != "b"))
      return std::nullopt;
    scale = kibibyte << (10 * power);
  }
  const auto point = std::min(number.find('.'), number.size());
  const auto whole = point == 0 ? 0 : to_integer(number.substr(0, point));
  if (!whole || *whole > (std::int64_t{1} << 62) / scale) return std::nullopt;
  // HTCondor reads three decimals.
  std::int64_t thousandths = 0;
  for (std::size_t at = point + 1; at <= point + 3; ++at) {
    thousandths = thousandths * 10 + (at < number.size() ? number[at] - '0' : 0);
  }
  return (*whole * scale + thousandths * scale / 1000 + unit - 1) / unit;
}

}  // namespace troupe::submit
