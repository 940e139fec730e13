#include "net/output_cursor.hpp"

#include <algorithm>
#include <utility>

namespace troupe::net {

output_place read_output_place(const header_map& headers) {
  const auto text = [&headers](const char* name) {
    const auto found = headers.find(name);
    return found == headers.end() ? std::string_view() : found->second;
  };
  const auto number = [&text](const char* name) { return to_integer(text(name)).value_or(0); };
  return {number("Troupe-Offset"), number("Troupe-Size"), number("Troupe-Attempt"),
          text("Troupe-State") == "ended"};
}

bool output_cursor::starts_again(const output_place& place) {
  const std::int64_t before = std::exchange(attempt_, place.attempt);
  if (before == 0 || before == place.attempt) return false;
  offset_ = 0;
  return true;
}

void output_cursor::advance(const output_place& place, std::int64_t bytes) {
  silent_rounds_ = bytes > 0 ? 0 : std::min(silent_rounds_ + 1, 18);
  // An answer without bytes may come from a moment when the output is on its way, and its size unknown.
  if (bytes > 0) offset_ = place.offset + bytes;
  if (place.attempt == 0 && offset_ < 0) offset_ = 0;
}

std::chrono::milliseconds output_cursor::pause() const {
  return std::chrono::milliseconds(100 + 50 * silent_rounds_);
}

}  // namespace troupe::net
