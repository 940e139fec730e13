#include "runtime/config/lines.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::config {

std::string to_string(const location& where) {
  return where.line == 0 ? where.file : fmt::format("{}, line {}", where.file, where.line);
}

void fail_at(const location& where, std::string_view cause) {
  throw input_error(fmt::format("{}: {}", to_string(where), cause));
}

std::string plain_text(std::string bytes, std::string_view name) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    throw input_error(fmt::format("{} is saved as UTF-16; save it as UTF-8", name));
  }
  if (bytes.find('\0') != std::string::npos) {
    throw input_error(
        fmt::format("{} holds NUL bytes, as UTF-16 and binary files do; save it as UTF-8 text", name));
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  if (bytes.find('\r') == std::string::npos) return bytes;
  if (bytes.find('\n') == std::string::npos) std::ranges::replace(bytes, '\r', '\n');
  std::size_t kept = 0;
  for (const char c : bytes) {
    while (c == '\n' && kept > 0 && bytes[kept - 1] == '\r') --kept;
    bytes[kept++] = c;
  }
  bytes.resize(kept);
  return bytes;
}

line_reader::line_reader(std::string bytes, std::string name)
    : text_(plain_text(std::move(bytes), name)), where_{std::move(name), 0} {}

std::optional<std::string_view> line_reader::next_physical() {
  if (offset_ >= text_.size()) return std::nullopt;
  const auto end = std::min(text_.find('\n', offset_), text_.size());
  const auto line = std::string_view(text_).substr(offset_, end - offset_);
  offset_ = end + 1;
  ++lines_read_;
  return trim(line);
}

std::optional<std::string> line_reader::next() {
  std::string joined;
  while (auto line = next_physical()) {
    if (line->starts_with('#')) continue;
    if (joined.empty() && !line->empty()) where_.line = lines_read_;
    const bool continues = line->ends_with('\\');
    joined += line->substr(0, line->size() - (continues ? 1 : 0));
    if (!continues && !joined.empty()) break;
  }
  if (joined.empty()) return std::nullopt;
  joined.resize(trim(joined).size());
  return joined;
}

}  // namespace troupe::config
