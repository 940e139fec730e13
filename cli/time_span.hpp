#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace troupe::cli {

/// The seconds in "90", "90s", "15m", "12h" or "7d". Throws input_error, which names `option`.
std::int64_t seconds_in_option(std::string_view option, const std::string& text);

}  // namespace troupe::cli
