#pragma once

#include <string>
#include <string_view>

#include "net/http.hpp"

namespace troupe::net {

/// Percent-encodes all but letters, digits, `-._~` and the characters in `keep`.
std::string url_encode(std::string_view text, std::string_view keep = "");

/// Throws input_error at a malformed `%` escape.
std::string url_decode(std::string_view text);

/// `/path?name=value&...`, encoded.
std::string format_target(std::string_view path, const query_map& query);

struct target {
  std::string path;
  query_map query;
};

/// Reads `+` in the query as a space, as forms write it. Throws input_error for a malformed escape or a
/// repeated name.
target parse_target(std::string_view text);

}  // namespace troupe::net
