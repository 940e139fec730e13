#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// `queue [COUNT] [VARIABLES] [in | from | matching] [OPTIONS] [SLICE] [ITEMS]`. Faults throw input_error with
// the cause alone.
namespace troupe::submit {

/// As in Python, but with a step above zero.
struct slice {
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> end;
  std::int64_t step = 1;

  /// The selected places in a list of `size` items.
  std::vector<std::size_t> indexes(std::size_t size) const;
};

/// How a row is cut into the values of the variables.
struct row_format {
  /// The row that names the variables.
  std::optional<std::size_t> header;
  /// Rows to drop after the header.
  std::size_t skipped = 0;
  char separator = ',';
  bool blanks_separate = true;
  bool trims = true;

  /// At most `most` fields, of which the last holds the rest of the row.
  std::vector<std::string_view> split(std::string_view row, std::size_t most) const;
};

struct queue_statement {
  enum class form : std::uint8_t { count_only, in, from, matching };
  enum class matches : std::uint8_t { as_configured, anything, files, folders };

  /// Jobs for each item.
  std::int64_t count = 1;
  form source = form::count_only;
  matches wanted = matches::as_configured;
  std::vector<std::string> variables;
  slice selection;
  row_format rows;
  /// The rest of the line, without parentheses.
  std::string items;
  bool in_parentheses = false;
  /// The list goes on until a line that starts with `)`.
  bool is_open = false;
};

/// What follows the word `queue`, if `line` is such a statement.
std::optional<std::string_view> queue_arguments(std::string_view line);

/// Takes the arguments with their macros expanded.
queue_statement parse_queue(std::string_view arguments);

}  // namespace troupe::submit
