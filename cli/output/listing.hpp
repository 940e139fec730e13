#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/output/table.hpp"
#include "runtime/classad/ad.hpp"

namespace troupe::cli {

/// Turns ads, one by one, into the text that `q`, `history` or `status` prints.
class listing {
public:
  virtual ~listing() = default;

  /// What it reads of an ad. Empty means everything.
  virtual std::vector<std::string> attributes() const = 0;

  /// These append whatever text is ready.
  virtual void add(const classad::ad& shown, std::string& out) = 0;
  virtual void finish(std::string& out) = 0;
};

/// Adds to `attributes` what `reader` refers to, if it is not there. Returns false if `reader` may read
/// anything.
bool add_references(std::vector<std::string>& attributes, const classad::expr& reader);

/// A column that shows something of each ad.
struct view_column {
  column format;
  std::vector<classad::expr> reads;
  std::function<std::string(const classad::ad&)> cell;
};

using view = std::vector<view_column>;

/// The column for a printf `format` of an `expression`; "??" where that gives nothing.
view_column formatted_column(column format, std::string_view conversion, std::string_view expression);

/// What several columns read, by name.
std::vector<classad::expr> reading(std::initializer_list<const char*> attributes);

/// A table with a row for each ad. Columns are fitted to the first `rows_ahead` rows, and later only widen.
std::unique_ptr<listing> table_listing(view columns, std::size_t line_width,
                                       std::size_t rows_ahead = SIZE_MAX);

/// Sends a listing to standard output as it grows.
class listing_printer {
public:
  /// `title` comes out with the first text, so that a refused query prints nothing.
  explicit listing_printer(listing& source, std::string title = "")
      : source_(source), ready_(std::move(title)) {}

  void add(const classad::ad& shown);
  void finish();

private:
  listing& source_;
  std::string ready_;
};

}  // namespace troupe::cli
