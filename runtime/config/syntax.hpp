#pragma once

#include <optional>
#include <string_view>
#include <vector>

// The small pieces of syntax that macros, statements and templates share.
namespace troupe::config {

/// Text copied from a web page often has these where it seems to have spaces.
inline constexpr std::string_view no_break_space = "\xC2\xA0";

constexpr bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

constexpr bool is_name_character(char c) {
  return is_word_character(c) || c == '.' || c == '/';
}

bool is_macro_name(std::string_view text);

/// The position of the `)` that closes the `(` at `open`, or npos. Throws input_error if they nest too deep.
std::size_t closing_parenthesis(std::string_view text, std::size_t open);

/// A text cut at a separator.
struct halves {
  std::string_view first;
  std::optional<std::string_view> rest;
};

/// Cuts at the first `separator` outside parentheses.
halves cut_at(std::string_view text, char separator);

/// The trimmed items between the commas outside parentheses, empty ones too.
std::vector<std::string_view> comma_items(std::string_view text);

/// Removes the first word from `text`, with the blanks around it, and returns it.
std::string_view take_word(std::string_view& text);

/// `$FUNCTION(BODY)`, or `$(BODY)`.
struct reference {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string_view function;
  std::string_view body;

  std::size_t body_begin() const { return begin + function.size() + 2; }
};

/// The first reference at or after `from`. `$$(...)` is none, though one may stand inside it.
std::optional<reference> find_reference(std::string_view text, std::size_t from);

}  // namespace troupe::config
