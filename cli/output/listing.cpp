#include "cli/output/listing.hpp"

#include <algorithm>

#include "cli/output/field.hpp"
#include "cli/output/terminal.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

std::vector<column> formats_of(const view& columns) {
  std::vector<column> formats;
  for (const view_column& each : columns) formats.push_back(each.format);
  return formats;
}

class row_per_ad : public listing {
public:
  row_per_ad(view columns, std::size_t line_width, std::size_t rows_ahead)
      : columns_(std::move(columns)), table_(formats_of(columns_), line_width), rows_ahead_(rows_ahead) {}

  std::vector<std::string> attributes() const override {
    std::vector<std::string> names;
    for (const view_column& each : columns_) {
      for (const auto& reader : each.reads) {
        if (!add_references(names, reader)) return {};
      }
    }
    return names;
  }

  void add(const classad::ad& shown, std::string& out) override {
    std::vector<std::string> cells;
    cells.reserve(columns_.size());
    for (const view_column& each : columns_) cells.push_back(each.cell(shown));
    table_.add(std::move(cells));
    if (table_.waiting_rows() > rows_ahead_) table_.flush(out);
  }

  void finish(std::string& out) override { table_.flush(out); }

private:
  view columns_;
  table table_;
  std::size_t rows_ahead_;
};

}  // namespace

bool add_references(std::vector<std::string>& attributes, const classad::expr& reader) {
  const auto found = references_of(reader);
  for (const auto* names : {&found.my, &found.unscoped}) {
    for (const classad::name& name : *names) {
      const auto same = [&](const std::string& known) { return iequals(known, name.text()); };
      if (std::ranges::none_of(attributes, same)) attributes.push_back(name.text());
    }
  }
  return !found.open_ended;
}

view_column formatted_column(column format, std::string_view conversion, std::string_view expression) {
  const field shown(conversion, classad::parse_expr(expression));
  return {std::move(format), {shown.source()}, [shown](const classad::ad& from) {
            std::string text;
            shown.append(text, from);
            return text.empty() ? "??" : text;
          }};
}

std::vector<classad::expr> reading(std::initializer_list<const char*> attributes) {
  std::vector<classad::expr> readers;
  for (const char* name : attributes) readers.push_back(classad::reference_to(name));
  return readers;
}

std::unique_ptr<listing> table_listing(view columns, std::size_t line_width, std::size_t rows_ahead) {
  return std::make_unique<row_per_ad>(std::move(columns), line_width, rows_ahead);
}

void listing_printer::add(const classad::ad& shown) {
  constexpr std::size_t bytes_per_write = std::size_t{64} << 10;
  source_.add(shown, ready_);
  if (ready_.size() < bytes_per_write) return;
  write_output(ready_);
  ready_.clear();
}

void listing_printer::finish() {
  source_.finish(ready_);
  write_output(ready_);
  ready_.clear();
}

}  // namespace troupe::cli
