#include "cli/output/output_choice.hpp"

#include <fmt/format.h>

#include "cli/output/terminal.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

bool has_modifier(const flag_reader& reader, char letter) {
  return reader.modifiers().find(letter) != std::string_view::npos;
}

std::string_view conversion_for(const flag_reader& reader) {
  if (has_modifier(reader, 'r') || has_modifier(reader, 'o')) return "%r";
  if (has_modifier(reader, 'V')) return "%V";
  if (has_modifier(reader, 'Y')) return "%Y";
  return has_modifier(reader, 'T') ? "%T" : "%v";
}

/// Takes the expressions that follow `-af` or `-aaf`.
void read_fields(flag_reader& reader, std::vector<titled_field>& fields) {
  constexpr std::string_view known = "jlhVroTY,tng";
  if (const auto at = reader.modifiers().find_first_not_of(known); at != std::string_view::npos) {
    throw input_error(fmt::format("-af has no modifier '{}'. It has {}", reader.modifiers()[at], known));
  }
  const bool labelled = has_modifier(reader, 'l');
  const auto count_before = fields.size();
  if (has_modifier(reader, 'j')) {
    fields.push_back({" ID", labelled ? "ID = " : "",
                      field("%v", classad::parse_expr(R"(strcat(ClusterId, ".", ProcId))"))});
  }
  while (const auto word = reader.optional_value()) {
    fields.push_back(
        {*word, labelled ? *word + " = " : "", field(conversion_for(reader), parse_argument("-af", *word))});
  }
  if (fields.size() == count_before) throw input_error("-af needs at least one attribute or expression");
}

}  // namespace

void output_choice::add_to(flags& line) {
  const auto style = [this](ad_style chosen) { return [this, chosen](flag_reader&) { style_ = chosen; }; };
  const auto autoformat = [this](flag_reader& reader) { read_autoformat(reader); };
  line.on("l|ong", "whole ads, an attribute to a line", [this](flag_reader& reader) { read_long(reader); });
  line.on("j|son", "whole ads, as a JSON array", style(ad_style::json));
  line.on("jsonl", "whole ads, a JSON object to a line", style(ad_style::json_lines));
  line.on("x|ml", "whole ads, as XML", style(ad_style::xml));
  line.on("at|tributes A,B", "only these attributes of whole ads", [this](flag_reader& reader) {
    for (const auto& name : split_list(reader.value()))
      add_references(attributes_, classad::reference_to(name));
  });
  line.on("af EXPR...", "these values; -af:jh adds ids and headings (also lVrTY,tng)", autoformat);
  line.on("autof|ormat", "", autoformat);
  line.on("aaf EXPR...", "add these columns to the table",
          [this](flag_reader& reader) { read_fields(reader, appended_); });
  line.on("f|ormat FORMAT EXPR", "a value in a printf format; may be repeated", [this](flag_reader& reader) {
    const std::string format = reader.value();
    const std::string text = reader.value();
    fields_.push_back({text, "", field(format, parse_argument("-format", text))});
  });
  line.on("w|ide", "do not cut lines at the terminal's edge; -wide:N cuts at N",
          [this](flag_reader& reader) { read_width(reader); });
  line.refuse("pr|int-format", "use -af or -format");
}

void output_choice::read_long(flag_reader& reader) {
  static const std::map<std::string_view, ad_style> styles{{"long", ad_style::long_form},
                                                           {"new", ad_style::new_form},
                                                           {"json", ad_style::json},
                                                           {"jsonl", ad_style::json_lines},
                                                           {"xml", ad_style::xml}};
  if (reader.modifiers().empty()) {
    style_ = style_.value_or(ad_style::long_form);  // `-json -long` is JSON.
    return;
  }
  const auto found = styles.find(reader.modifiers());
  if (found == styles.end()) {
    throw input_error(
        fmt::format("-long:{} is no format. Use long, new, json, jsonl or xml.", reader.modifiers()));
  }
  style_ = found->second;
}

void output_choice::read_autoformat(flag_reader& reader) {
  read_fields(reader, fields_);
  const bool grouped = has_modifier(reader, 'g');
  marks_.before_row = grouped ? "\n" : "";
  marks_.between_fields = has_modifier(reader, 'n') ? "\n" : has_modifier(reader, ',') ? "," : "";
  marks_.between_fields += has_modifier(reader, 't') ? "\t" : grouped ? "" : " ";
  marks_.after_row = "\n";
  with_headings_ = with_headings_ || has_modifier(reader, 'h');
}

void output_choice::read_width(flag_reader& reader) {
  const auto width = reader.modifiers().empty() ? 0 : to_integer(reader.modifiers()).value_or(-1);
  if (width < 0) throw input_error(fmt::format("-wide:{} is no width", reader.modifiers()));
  line_width_ = static_cast<std::size_t>(width);
}

std::unique_ptr<listing> output_choice::custom_listing(bool always_brackets) const {
  if (extends_table()) throw input_error("-aaf adds to the usual table, so it cannot go with another format");
  if (style_ || fields_.empty()) {
    // Beside a format for whole ads, fields only choose attributes.
    auto attributes = attributes_;
    for (const titled_field& each : fields_) add_references(attributes, each.value.source());
    return ad_listing(style_.value_or(ad_style::long_form), std::move(attributes), always_brackets);
  }
  if (!with_headings_ || marks_.between_fields != " ") return field_listing(fields_, marks_, with_headings_);
  view columns;
  for (const titled_field& each : fields_) columns.push_back(column_of(each));
  return table_listing(std::move(columns), 0);
}

std::unique_ptr<listing> output_choice::table_of(view columns, std::size_t rows_ahead) const {
  for (const titled_field& each : appended_) columns.push_back(column_of(each));
  const auto line_width = line_width_.value_or(extends_table() ? 0 : terminal_width());
  return table_listing(std::move(columns), line_width, rows_ahead);
}

}  // namespace troupe::cli
