#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace troupe::config {

/// Where something was written. Line 0 marks a source without lines, such as `<Default>`.
struct location {
  std::string file;
  int line = 0;
};

/// "FILE, line N", or the source's name alone.
std::string to_string(const location& where);

/// Throws input_error, which reads "FILE, line N: CAUSE".
[[noreturn]] void fail_at(const location& where, std::string_view cause);

/// A file's bytes without a byte-order mark, and with LF for CRLF. In a file without any LF, CR ends a line.
/// Throws input_error for UTF-16, UTF-32 and binary files; `name` is for that message.
std::string plain_text(std::string bytes, std::string_view name);

/// Reads the logical lines of a configuration or submit file: trimmed, joined where a line ends in a
/// backslash, and without comments and blank lines.
class line_reader {
public:
  /// Passes `bytes` through `plain_text`.
  line_reader(std::string bytes, std::string name);

  std::optional<std::string> next();

  /// Where the line last returned begins.
  const location& where() const { return where_; }

private:
  std::optional<std::string_view> next_physical();

  std::string text_;
  std::size_t offset_ = 0;
  int lines_read_ = 0;
  location where_;
};

}  // namespace troupe::config
