#pragma once

#include <optional>
#include <string>
#include <string_view>

// The standard alphabet of RFC 4648, with padding and without line ends.
namespace troupe::net {

std::string to_base64(std::string_view bytes);

/// Nothing unless `text` is just what `to_base64` makes.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace troupe::net
