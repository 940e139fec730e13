#include "actors/gateway/parameters.hpp"

#include <fmt/format.h>

#include "actors/gateway/json_object.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::gateway {

std::string_view path_from_segment(const net::request& request, int index) {
  std::string_view rest = request.path;
  for (; index >= 0; --index) {
    const auto slash = rest.find('/');
    if (slash == std::string_view::npos) return {};
    rest.remove_prefix(slash + 1);
  }
  return rest;
}

std::string_view path_segment(const net::request& request, int index) {
  const std::string_view rest = path_from_segment(request, index);
  return rest.substr(0, rest.find('/'));
}

std::string text_parameter(const net::request& request, std::string_view name) {
  std::string found;
  for (const auto& [given, value] : request.query) {
    if (!iequals(given, name)) continue;
    // The transport moves `offset` on from piece to piece, and knows it in one spelling.
    if (given != name) throw input_error(fmt::format(R"(write "{}" as "{}")", given, name));
    found = value;
  }
  return found;
}

bool flag_parameter(const net::request& request, std::string_view name) {
  const std::string word = to_lower(text_parameter(request, name));
  if (word.empty() || word == "false" || word == "true") return word == "true";
  throw input_error(fmt::format("\"{}\" must be true or false", name));
}

std::int64_t whole_parameter(const net::request& request, std::string_view name, std::int64_t usual,
                             std::int64_t lowest, std::int64_t highest) {
  const std::string text = text_parameter(request, name);
  return text.empty() ? usual : bounded(to_integer(text), name, lowest, highest);
}

net::response bytes_reply(std::string bytes) {
  return {200,
          std::move(bytes),
          {{"Content-Type", "application/octet-stream"},
           {"X-Content-Type-Options", "nosniff"},
           {"Content-Security-Policy", "sandbox"},
           {"Cache-Control", "no-store"}}};
}

}  // namespace troupe::actors::gateway
