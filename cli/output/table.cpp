#include "cli/output/table.hpp"

#include <algorithm>
#include <cassert>

#include "cli/output/terminal.hpp"

namespace troupe::cli {

namespace {

/// A longer cell pushes the rest of its own row aside. Else one huge value would be padded into every row.
constexpr std::size_t widest_column = 256;

}  // namespace

table::table(std::vector<column> columns, std::size_t line_width)
    : columns_(std::move(columns)), line_width_(line_width) {
  std::vector<std::string> headings;
  headings.reserve(columns_.size());
  for (const column& each : columns_) headings.push_back(each.heading);
  add(std::move(headings));
}

void table::add(std::vector<std::string> cells) {
  assert(cells.size() == columns_.size());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    cells[i] = printable(cells[i]);
    const auto needed = character_count(cells[i]);
    if (needed <= widest_column) columns_[i].width = std::max(columns_[i].width, needed);
  }
  rows_.push_back(std::move(cells));
}

void table::flush(std::string& out) {
  for (const auto& cells : rows_) append_row(out, cells);
  rows_.clear();
}

void table::append_row(std::string& out, const std::vector<std::string>& cells) const {
  const auto row_start = out.size();
  std::size_t used = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const column& format = columns_[i];
    std::string_view text = cells[i];
    if (line_width_ > 0 && i + 1 == cells.size() && format.side == align::left) {
      text = first_characters(text, std::max(line_width_, used + format.heading.size()) - used);
    }
    const auto size = character_count(text);
    const auto padding = std::max(format.width, size) - size;
    if (format.side == align::right) out.append(padding, ' ');
    out += text;
    out.append(format.side == align::left ? padding + 1 : 1, ' ');
    used += size + padding + 1;
  }
  while (out.size() > row_start && out.back() == ' ') out.pop_back();
  out += '\n';
}

}  // namespace troupe::cli
