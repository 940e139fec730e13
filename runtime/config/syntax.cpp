#include "runtime/config/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/config/macros.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::config {

bool is_macro_name(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_name_character);
}

std::size_t closing_parenthesis(std::string_view text, std::size_t open) {
  int depth = 0;
  for (std::size_t i = open; i < text.size(); ++i) {
    if (text[i] == ')' && --depth == 0) return i;
    if (text[i] == '(' && ++depth > max_macro_depth) {
      throw input_error(fmt::format("parentheses nest deeper than the limit of {}", max_macro_depth));
    }
  }
  return std::string_view::npos;
}

halves cut_at(std::string_view text, char separator) {
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == separator && depth == 0) return {text.substr(0, i), text.substr(i + 1)};
    if (text[i] == '(') ++depth;
    if (text[i] == ')' && depth > 0) --depth;
  }
  return {text, std::nullopt};
}

std::vector<std::string_view> comma_items(std::string_view text) {
  std::vector<std::string_view> items;
  if (trim(text).empty()) return items;
  for (halves parts{{}, text}; parts.rest;) {
    parts = cut_at(*parts.rest, ',');
    items.push_back(trim(parts.first));
  }
  return items;
}

std::string_view take_word(std::string_view& text) {
  text = trim(text);
  const auto word = text.substr(0, text.find_first_of(" \t"));
  text = trim(text.substr(word.size()));
  return word;
}

std::optional<reference> find_reference(std::string_view text, std::size_t from) {
  for (auto dollar = text.find('$', from); dollar != std::string_view::npos; dollar = text.find('$', from)) {
    from = dollar + 1;
    if (from < text.size() && text[from] == '$') {
      ++from;
      continue;
    }
    while (from < text.size() && is_word_character(text[from])) ++from;
    if (from == text.size() || text[from] != '(') continue;
    const auto close = closing_parenthesis(text, from);
    if (close == std::string_view::npos) continue;
    return reference{dollar, close + 1, text.substr(dollar + 1, from - dollar - 1),
                     text.substr(from + 1, close - from - 1)};
  }
  return std::nullopt;
}

}  // namespace troupe::config
