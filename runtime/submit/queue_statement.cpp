#include "runtime/submit/queue_statement.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/classad/ad.hpp"
#include "runtime/submit/macro_table.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::submit {

namespace {

constexpr auto no_place = std::string_view::npos;

/// Takes `word` from the front of `rest`, if it stands there whole.
bool take_word(std::string_view& rest, std::string_view word) {
  const auto end = std::min(rest.find_first_of(" \t(["), rest.size());
  if (!iequals(rest.substr(0, end), word)) return false;
  rest = trim(rest.substr(end));
  return true;
}

/// Returns what stands before `in`, `from` or `matching`, and leaves in `rest` what follows.
std::string_view take_head(std::string_view& rest, queue_statement& parsed) {
  using enum queue_statement::form;
  const std::string_view whole = rest;
  for (std::size_t at = 0; at != no_place;
       at = whole.find_first_not_of(" \t", whole.find_first_of(" \t", at))) {
    for (const auto& [word, source] : {std::pair{"in", in}, {"from", from}, {"matching", matching}}) {
      rest = whole.substr(at);
      if (!take_word(rest, word)) continue;
      parsed.source = source;
      return trim(whole.substr(0, at));
    }
  }
  rest = {};
  return whole;
}

/// Takes the names from the end of `head`, and leaves the count.
std::vector<std::string> take_variables(std::string_view& head) {
  std::vector<std::string> names;
  while (!head.empty()) {
    const auto start = head.find_last_of(", \t") + 1;
    if (start < head.size() && !is_macro_name(head.substr(start))) break;
    if (start < head.size()) names.emplace_back(head.substr(start));
    head = head.substr(0, start == 0 ? 0 : start - 1);
  }
  std::ranges::reverse(names);
  return names;
}

std::int64_t parse_count(std::string_view text) {
  if (text.empty()) return 1;
  try {
    const auto count = evaluate(classad::parse_expr(text, classad::syntax::old_style)).as_integer();
    if (count) return *count;
  } catch (const input_error&) {
    // What is no expression gets the same message as what is no number.
  }
  throw input_error(fmt::format(
      "'{}' is no count of jobs. Write `queue N`, or `queue NAME` and then `in`, `from` or `matching`",
      text));
}

/// Takes `[start:end:step]` from the front of `rest`. Other brackets start a pattern or an item.
std::optional<slice> take_slice(std::string_view& rest) {
  const auto close = rest.find_first_not_of("0123456789+-: \t", 1);
  if (!rest.starts_with('[') || close == no_place || rest[close] != ']') return std::nullopt;
  std::string_view inside = rest.substr(1, close - 1);
  if (inside.find(':') == no_place && !to_integer(trim(inside))) return std::nullopt;
  std::array<std::optional<std::int64_t>, 3> parts;
  for (auto& part : parts) {
    const auto colon = std::min(inside.find(':'), inside.size());
    const std::string_view text = trim(inside.substr(0, colon));
    part = to_integer(text);
    if (!part && !text.empty()) throw input_error(fmt::format("'{}' in the slice is no number", text));
    inside.remove_prefix(std::min(colon + 1, inside.size()));
  }
  if (!inside.empty() || parts[2].value_or(1) < 1) {
    throw input_error("a slice is [start:end:step], with a step above zero");
  }
  rest = trim(rest.substr(close + 1));
  return slice{parts[0], parts[1], parts[2].value_or(1)};
}

void apply_table_option(std::string_view option, row_format& rows) {
  const auto equals = option.find('=');
  const std::string name = to_lower(trim(option.substr(0, equals)));
  const std::string_view value = equals == no_place ? "" : trim(option.substr(equals + 1));
  const std::int64_t number = to_integer(value).value_or(-1);
  const bool is_boolean = iequals(value, "true") || iequals(value, "false");
  if (name == "standard" || name == "csv") {
    rows = {};
    rows.blanks_separate = name == "standard";
  } else if (name == "header" && (number >= 0 || iequals(value, "none"))) {
    rows.header = number >= 0 ? std::optional<std::size_t>(number) : std::nullopt;
  } else if (name == "skip" && number >= 0) {
    rows.skipped = static_cast<std::size_t>(number);
  } else if (name == "trim" && is_boolean) {
    rows.trims = iequals(value, "true");
  } else if (name == "comma_sep" && is_boolean) {
    rows.separator = iequals(value, "true") ? ',' : ' ';
  } else if (name == "sep" && (value.size() == 1 || iequals(value, "tab"))) {
    rows.separator = value.size() == 1 ? value.front() : '\t';
  } else {
    throw input_error(fmt::format("'{}' is no option of a table", option));
  }
}

/// Takes `table` or `table(OPTIONS)` from the front of `rest`. Alone on the line, the word names a file.
bool take_table(std::string_view& rest, row_format& rows) {
  const bool has_options = istarts_with(rest, "table(");
  if (iequals(rest, "table") || !take_word(rest, "table")) return false;
  rows.header = 0;
  rows.blanks_separate = false;
  if (!has_options) return true;
  const auto close = rest.find(')');
  if (close == no_place) throw input_error("the options of the table lack their closing parenthesis");
  for (const std::string& option : split_list(rest.substr(1, close - 1), ","))
    apply_table_option(option, rows);
  rest = trim(rest.substr(close + 1));
  return true;
}

bool take_qualifier(std::string_view& rest, queue_statement& parsed) {
  using enum queue_statement::matches;
  if (const auto selection = take_slice(rest)) {
    parsed.selection = *selection;
    return true;
  }
  if (parsed.source == queue_statement::form::from) return take_table(rest, parsed.rows);
  if (parsed.source != queue_statement::form::matching) return false;
  for (const auto& [word, wanted] : {std::pair{"files", files}, {"dirs", folders}, {"any", anything}}) {
    // `files[0-9]` is a pattern.
    if (istarts_with(rest, std::string(word) + "[") || !take_word(rest, word)) continue;
    parsed.wanted = wanted;
    return true;
  }
  return false;
}

}  // namespace

std::vector<std::size_t> slice::indexes(std::size_t size) const {
  const auto length = static_cast<std::int64_t>(size);
  const auto place = [length](std::int64_t at) {
    return std::clamp<std::int64_t>(at < 0 ? at + length : at, 0, length);
  };
  std::vector<std::size_t> selected;
  for (auto at = place(start.value_or(0)); at < place(end.value_or(length)); at += std::min(step, length)) {
    selected.push_back(static_cast<std::size_t>(at));
  }
  return selected;
}

std::vector<std::string_view> row_format::split(std::string_view row, std::size_t most) const {
  // Programs that write rows may part the fields with ASCII's unit separator, so that fields can hold
  // anything.
  constexpr char unit_separator = '\x1f';
  const bool has_units = row.find(unit_separator) != no_place;
  const char mark = has_units ? unit_separator : separator;
  const std::array<char, 3> marks{mark, ' ', '\t'};
  const std::string_view breaks(marks.data(), blanks_separate && !has_units ? marks.size() : 1);
  // A tab that is the separator is no padding: two of them enclose an empty field.
  const auto tidy = [&](std::string_view text) {
    const std::string_view padding = !trims ? "" : mark == '\t' ? " " : " \t";
    text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
    return text.substr(0, text.find_last_not_of(padding) + 1);
  };
  std::vector<std::string_view> fields;
  row = tidy(row);
  for (auto end = row.find_first_of(breaks); fields.size() + 1 < most && end != no_place;
       end = row.find_first_of(breaks)) {
    fields.push_back(tidy(row.substr(0, end)));
    const bool ended_by_blank = row[end] != mark;
    row = tidy(row.substr(end + 1));
    if (ended_by_blank && row.starts_with(mark)) row = tidy(row.substr(1));
  }
  fields.push_back(row);
  return fields;
}

std::optional<std::string_view> queue_arguments(std::string_view line) {
  line = trim(line);
  if (take_word(line, "queue") || take_word(line, "iterate") || take_word(line, "iter")) return line;
  return std::nullopt;
}

queue_statement parse_queue(std::string_view arguments) {
  queue_statement parsed;
  std::string_view rest = trim(arguments);
  std::string_view head = take_head(rest, parsed);
  if (parsed.source != queue_statement::form::count_only) parsed.variables = take_variables(head);
  parsed.count = parse_count(trim(head));
  while (take_qualifier(rest, parsed)) {
  }
  if (rest.starts_with('(')) {
    parsed.in_parentheses = true;
    parsed.is_open = !rest.ends_with(')');
    rest = trim(rest.substr(1, rest.size() - (parsed.is_open ? 1 : 2)));
  } else if (rest.empty() && parsed.source == queue_statement::form::from) {
    throw input_error("`from` needs a file, a command and `|`, or rows in parentheses");
  }
  parsed.items = rest;
  return parsed;
}

}  // namespace troupe::submit
