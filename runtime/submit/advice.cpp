#include "runtime/submit/advice.hpp"

#include <fmt/format.h>

#include <cctype>

#include "runtime/system/text.hpp"

namespace troupe::submit {

namespace {

/// In lower case.
struct mentions {
  std::unordered_set<std::string> any;
  /// As `$(name)`, where an undefined macro leaves a gap.
  std::unordered_set<std::string> without_default;

  void scan(std::string_view text) {
    const auto is_name_part = [](unsigned char next) {
      return std::isalnum(next) != 0 || next == '_' || next == '.';
    };
    for (auto dollar = text.find('$'); dollar != std::string_view::npos;
         dollar = text.find('$', dollar + 1)) {
      const auto* open = std::find_if_not(text.begin() + dollar + 1, text.end(), is_name_part);
      if (open == text.end() || *open != '(') continue;
      const auto* end = std::find_if_not(open + 1, text.end(), is_name_part);
      std::string name = to_lower(std::string_view(open + 1, end));
      const bool is_plain = open == text.begin() + dollar + 1 && (dollar == 0 || text[dollar - 1] != '$');
      if (is_plain && end != text.end() && *end == ')') without_default.insert(name);
      any.insert(std::move(name));
    }
  }
};

bool holds(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace

void warning_list::add_once(const std::string& subject, const std::string& text) {
  if (subjects_.insert(subject).second && texts_.size() < most) texts_.push_back(text);
}

std::vector<std::string> warning_list::take() {
  if (subjects_.size() > most) texts_.push_back(fmt::format("and {} more warnings", subjects_.size() - most));
  return std::move(texts_);
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 200;
  if (text.size() <= longest) return one_line(text);
  std::size_t end = longest;
  // Never cut inside a character of UTF-8.
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80U) --end;
  return one_line(text.substr(0, end)) + "...";
}

bool has_typographic_quote(std::string_view text) {
  return holds(text, "\u201c") || holds(text, "\u201d") || holds(text, "\u201e") || holds(text, "\u2018") ||
         holds(text, "\u2019");
}

bool has_trailing_comment(std::string_view text) {
  bool is_quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') is_quoted = !is_quoted;
    if (!is_quoted && text[at] == '#' && at > 0 && (text[at - 1] == ' ' || text[at - 1] == '\t')) return true;
  }
  return false;
}

std::optional<std::string_view> hint_for(std::string_view text) {
  if (has_typographic_quote(text)) return "It holds a typographic (curly) quote; type a straight one";
  if (holds(text, "\u00a0")) return "It holds a no-break space (U+00A0); type an ordinary one";
  if (holds(text, "\u2013") || holds(text, "\u2212")) return "It holds a typographic dash; type a hyphen";
  if (has_trailing_comment(text)) return "A # starts a comment only at the beginning of a line";
  return std::nullopt;
}

std::string with_hint(std::string_view cause, std::string_view text) {
  const auto hint = hint_for(text);
  return hint ? fmt::format("{}. {}", cause, *hint) : std::string(cause);
}

void warn_of_typos(const macro_table& macros, std::string_view source, bool all_unused,
                   warning_list& warnings) {
  mentions mentioned;
  mentioned.scan(source);
  std::vector<std::string_view> commands;
  std::vector<std::string_view> defined;
  for (const macro& each : macros.all()) {
    if (each.value) mentioned.scan(*each.value);
    if (each.is_command) commands.push_back(each.name);
    if (each.was_defined || each.automatic || each.supply) defined.push_back(each.name);
  }
  // Each search reads every name, so a description of very many is searched only in part.
  std::size_t searches_left = 4 * warning_list::most;
  for (const macro& each : macros.all()) {
    if (searches_left == 0) break;
    if (each.was_defined && !each.was_read && !mentioned.any.contains(to_lower(each.name))) {
      --searches_left;
      const std::string unused = fmt::format("{}: '{}' is no submit command, and no $({}) uses it",
                                             to_string(each.where), each.name, each.name);
      if (const auto nearest = nearest_name(each.name, commands)) {
        warnings.add(fmt::format("{}. Did you mean '{}'?", unused, *nearest));
      } else if (all_unused && !each.is_item_variable) {
        warnings.add(unused);
      }
    } else if (each.was_read && !each.was_defined && !each.automatic && !each.is_command &&
               mentioned.without_default.contains(to_lower(each.name))) {
      --searches_left;
      if (const auto nearest = nearest_name(each.name, defined)) {
        warnings.add(
            fmt::format("$({}) is not defined, so it is empty. Did you mean $({})?", each.name, *nearest));
      }
    }
  }
}

}  // namespace troupe::submit
