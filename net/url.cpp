#include "net/url.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "runtime/system/error.hpp"

namespace troupe::net {
namespace {

bool is_unreserved(char c) {
  const char lower = to_lower(c);
  return (lower >= 'a' && lower <= 'z') || (c >= '0' && c <= '9') || c == '-' || c == '.' || c == '_' ||
         c == '~';
}

/// Removes and returns what stands before the first `separator`, and drops that too.
std::string_view take_until(std::string_view& text, char separator) {
  const auto head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), head.size() + 1));
  return head;
}

std::string form_decode(std::string_view text) {
  std::string spaced(text);
  std::replace(spaced.begin(), spaced.end(), '+', ' ');
  return url_decode(spaced);
}

}  // namespace

std::string url_encode(std::string_view text, std::string_view keep) {
  std::string encoded;
  for (const char c : text) {
    if (is_unreserved(c) || keep.find(c) != std::string_view::npos) {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return encoded;
}

std::string url_decode(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      decoded += text[at];
      continue;
    }
    const auto digits = text.substr(at + 1, 2);
    unsigned char byte = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16).ptr - digits.data() != 2) {
      throw input_error(
          fmt::format("the URL holds \"%{}\"; a percent sign is written %25", one_line(digits)));
    }
    decoded += static_cast<char>(byte);
    at += 2;
  }
  return decoded;
}

std::string format_target(std::string_view path, const query_map& query) {
  std::string text = url_encode(path, "/");
  char separator = '?';
  for (const auto& [name, value] : query) {
    text += fmt::format("{}{}={}", separator, url_encode(name), url_encode(value, ","));
    separator = '&';
  }
  return text;
}

target parse_target(std::string_view text) {
  target parsed{url_decode(take_until(text, '?'))};
  while (!text.empty()) {
    auto pair = take_until(text, '&');
    if (pair.empty()) continue;
    const auto name = form_decode(take_until(pair, '='));
    if (!parsed.query.emplace(name, form_decode(pair)).second) {
      throw input_error(fmt::format("the query names \"{}\" twice", one_line(name)));
    }
  }
  return parsed;
}

}  // namespace troupe::net
