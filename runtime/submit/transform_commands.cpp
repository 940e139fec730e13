#include "runtime/submit/transform_commands.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/config/syntax.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::submit {

namespace {

void require_attribute_name(std::string_view name) {
  if (!classad::is_identifier(name)) throw input_error(fmt::format("'{:.200}' is no attribute's name", name));
}

/// Removes the name from `text`, and the `=` or `,` that may follow it.
std::string take_subject(std::string_view& text) {
  std::string subject(text.substr(0, text.find_first_of(" \t=,")));
  text = trim(text.substr(subject.size()));
  if (text.starts_with('=') || text.starts_with(',')) text = trim(text.substr(1));
  return subject;
}

std::string take_pattern(std::string_view& text) {
  const std::size_t end = text.find('/', 1);
  if (end == std::string_view::npos) throw input_error("the pattern has no closing /");
  std::string pattern(text.substr(1, end - 1));
  text.remove_prefix(end + 1);
  if (text.starts_with('i')) text.remove_prefix(1);
  if (!text.empty() && text.front() != ' ' && text.front() != '\t')
    throw input_error("a pattern takes no option but i");
  text = trim(text);
  text_by_pattern(pattern, "", "");
  return pattern;
}

}  // namespace

std::optional<transform_command::verb> transform_verb(std::string_view line) {
  using enum transform_command::verb;
  static constexpr std::pair<std::string_view, transform_command::verb> verbs[] = {
      {"SET", set},   {"DEFAULT", set_default}, {"EVALSET", evalset}, {"EVALMACRO", evalmacro},
      {"COPY", copy}, {"RENAME", rename},       {"DELETE", erase}};
  const std::string_view word = config::take_word(line);
  const auto* found =
      std::ranges::find_if(verbs, [&](const auto& each) { return iequals(each.first, word); });
  if (found == std::end(verbs) || line.starts_with('=')) return std::nullopt;
  return found->second;
}

transform_command parse_transform_command(std::string_view line) {
  using verb = transform_command::verb;
  const std::optional<verb> what = transform_verb(line);
  if (!what) throw input_error("expected SET, DEFAULT, EVALSET, EVALMACRO, COPY, RENAME or DELETE");
  config::take_word(line);
  transform_command command;
  command.what = *what;
  const bool takes_expression = *what != verb::copy && *what != verb::rename && *what != verb::erase;
  command.is_pattern = !takes_expression && line.starts_with('/');
  command.subject = command.is_pattern ? take_pattern(line) : take_subject(line);
  if (!command.is_pattern) require_attribute_name(command.subject);
  if (takes_expression) {
    command.content = classad::parse_expr(line, classad::syntax::old_style);
  } else if (*what == verb::erase) {
    if (!line.empty()) throw input_error("DELETE takes one attribute or pattern");
  } else {
    command.new_name = line;
    if (!command.is_pattern || line.empty()) require_attribute_name(line);
  }
  return command;
}

std::optional<std::string> text_by_pattern(const std::string& pattern, std::string_view subject,
                                           const std::string& replacement, std::string_view options) {
  static const classad::expr search = classad::parse_expr(
      "regexp(Pattern, Subject, Options) ? regexps(Pattern, Subject, Replacement, Options) : undefined");
  const classad::value found = classad::evaluate(
      search,
      {{"Pattern", pattern}, {"Subject", subject}, {"Replacement", replacement}, {"Options", options}});
  if (found.is_error()) {
    throw input_error(replacement.empty() ? fmt::format("/{}/ is not a regular expression", pattern)
                                          : fmt::format("/{}/ lacks a group of {}", pattern, replacement));
  }
  return found.as_string();
}

}  // namespace troupe::submit
