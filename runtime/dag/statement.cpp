#include "runtime/dag/statement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "runtime/submit/advice.hpp"
#include "runtime/submit/queue_statement.hpp"
#include "runtime/system/text.hpp"

namespace troupe::dag {

namespace {

constexpr std::string_view blanks = " \t";

std::string keyword_form(std::string_view word) {
  std::string form = to_upper(word);
  std::ranges::replace(form, '-', '_');
  return form;
}

/// If the statement opens an inline description, this moves its lines from the reader into the statement.
/// What follows its end belongs to the statement again.
void read_block(statement& opened, config::line_reader& lines) {
  const std::string_view rest = opened.rest;
  const std::size_t start = rest.find_first_not_of(blanks, rest.find_first_of(blanks));
  if (start == std::string_view::npos) return;
  const std::string_view mark = rest.substr(start, rest.find_first_of(blanks, start) - start);
  if (mark != "{" && !mark.starts_with("@=")) return;
  const std::string closing = mark == "{" ? "}" : '@' + std::string(mark.substr(2));
  opened.rest.erase(start, mark.size());

  std::string text;
  bool has_queue = false;
  // Blank lines stand in for comments, so that a fault's line can be counted from the opening.
  for (int last_line = opened.where.line; const auto line = lines.next();) {
    if (line->substr(0, line->find_first_of(blanks)) == closing) {
      opened.rest += line->substr(closing.size());
      opened.block = has_queue ? text : text + "queue\n";
      return;
    }
    const int skipped = lines.where().line - std::exchange(last_line, lines.where().line) - 1;
    text.append(static_cast<std::size_t>(skipped), '\n').append(*line).append(1, '\n');
    has_queue = has_queue || submit::queue_arguments(*line);
  }
  opened.where.fail(fmt::format("the description is never closed: it needs a line with {}", closing));
}

}  // namespace

std::string place::remark(std::string_view text) const {
  return fmt::format("{}: {}", to_string(location()), text);
}

std::vector<statement> read_statements(std::string bytes, const std::string& name) {
  config::line_reader lines(std::move(bytes), name);
  std::vector<statement> found;
  while (const auto line = lines.next()) {
    const std::size_t end = std::min(line->find_first_of(blanks), line->size());
    statement& next = found.emplace_back();
    next.where = {&name, lines.where().line};
    next.command = keyword_form(std::string_view(*line).substr(0, end));
    next.rest = trim(std::string_view(*line).substr(end));
    if (next.command == "NODE") next.command = "JOB";
    if (next.command == "JOB" || next.command == "FINAL" || next.command == "SUBMIT_DESCRIPTION")
      read_block(next, lines);
  }
  return found;
}

std::string_view word_reader::next_bare() const {
  return rest_.substr(0, rest_.find_first_of(blanks));
}

void word_reader::skip(std::size_t size) {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(blanks, size), rest_.size()));
}

std::string word_reader::word(std::string_view what) {
  if (done()) fail(fmt::format("{} needs {}", source_.command, what));
  const char quote = rest_.front();
  if (quote != '"' && quote != '\'') {
    std::string bare(next_bare());
    skip(bare.size());
    return bare;
  }
  std::string text;
  for (std::size_t at = 1; at < rest_.size(); ++at) {
    if (rest_[at] == quote) {
      skip(at + 1);
      return text;
    }
    const bool escapes =
        rest_[at] == '\\' && at + 1 < rest_.size() && (rest_[at + 1] == quote || rest_[at + 1] == '\\');
    text += rest_[escapes ? ++at : at];
  }
  fail(fmt::format("the quote in {} is never closed", submit::excerpt(rest_)));
}

int word_reader::integer(std::string_view what, std::int64_t lowest, std::int64_t highest) {
  const std::string text = word(what);
  const auto number = to_integer(text);
  if (!number || *number < lowest || *number > highest) {
    fail(fmt::format("{} needs {} from {} to {}, not '{}'", source_.command, what, lowest, highest,
                     submit::excerpt(text)));
  }
  return static_cast<int>(*number);
}

bool word_reader::accept(std::string_view keyword) {
  const std::string_view next = next_bare();
  if (next.size() != keyword.size() || keyword_form(next) != keyword) return false;
  skip(next.size());
  return true;
}

std::pair<std::string, std::string> word_reader::assignment() {
  const std::size_t equals = rest_.find('=');
  std::string name(trim(rest_.substr(0, equals)));
  if (equals == std::string_view::npos || name.find_first_of(blanks) != std::string::npos)
    fail(fmt::format(R"({} needs name="value", not '{}')", source_.command, submit::excerpt(rest_)));
  skip(equals + 1);
  if (submit::has_typographic_quote(rest_.substr(0, 3)))
    fail(fmt::format("the value of {} starts with a typographic (curly) quote", name));
  return {std::move(name), word("a value after =")};
}

std::string_view word_reader::take_rest() {
  return std::exchange(rest_, {});
}

void word_reader::finish() const {
  if (done()) return;
  fail(fmt::format("{} cannot take '{}'{}", source_.command, submit::excerpt(next_bare()),
                   rest_.starts_with('#') ? ". A comment needs a line of its own" : ""));
}

}  // namespace troupe::dag
