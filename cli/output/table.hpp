#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace troupe::cli {

enum class align : std::uint8_t { left, right };

struct column {
  std::string heading;
  /// At least; it grows to fit.
  std::size_t width = 0;
  align side = align::left;
};

/// Rows under headings, a space between columns. Whatever a cell holds, its row stays one plain line.
class table {
public:
  /// The last column is cut, though never below its heading, so that lines fit `line_width`. 0 cuts nothing.
  explicit table(std::vector<column> columns, std::size_t line_width = 0);

  /// A cell for each column.
  void add(std::vector<std::string> cells);

  /// Moves the rows so far into `out`, the first time under the headings.
  void flush(std::string& out);

  std::size_t waiting_rows() const { return rows_.size(); }

private:
  void append_row(std::string& out, const std::vector<std::string>& cells) const;

  std::vector<column> columns_;
  std::size_t line_width_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace troupe::cli
