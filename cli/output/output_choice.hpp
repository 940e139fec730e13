#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/flags.hpp"
#include "cli/output/ad_listings.hpp"

namespace troupe::cli {

/// The output flags that `q`, `history` and `status` share.
class output_choice {
public:
  /// Reads flags down to `-l`, `-f`, `-w`, `-j` and `-x`, so add it after those that need such letters.
  void add_to(flags& line);

  /// Whether the user chose a format in place of the command's own table.
  bool is_custom() const { return style_ || !fields_.empty() || !attributes_.empty(); }

  /// The chosen format. See `ad_listing` for `always_brackets`.
  std::unique_ptr<listing> custom_listing(bool always_brackets = false) const;

  /// Whether `-aaf` asks for more columns.
  bool extends_table() const { return !appended_.empty(); }

  /// The command's own table, with those columns and within the chosen width.
  std::unique_ptr<listing> table_of(view columns, std::size_t rows_ahead = SIZE_MAX) const;

private:
  void read_long(flag_reader& reader);
  void read_autoformat(flag_reader& reader);
  void read_width(flag_reader& reader);

  std::optional<ad_style> style_;
  std::vector<std::string> attributes_;
  std::vector<titled_field> fields_;
  std::vector<titled_field> appended_;
  punctuation marks_;
  bool with_headings_ = false;
  /// Empty means the terminal's, and 0 no limit.
  std::optional<std::size_t> line_width_;
};

}  // namespace troupe::cli
