#pragma once

#include <string>
#include <string_view>

#include "runtime/classad/internal/tree.hpp"
#include "runtime/system/error.hpp"

namespace troupe::classad {

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

constexpr bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

/// A fault at a known place. Readers of files catch it to name the line.
class syntax_error : public input_error {
public:
  syntax_error(std::string_view text, std::size_t offset, const std::string& cause);

  int line() const { return line_; }

private:
  int line_;
};

enum class dialect : std::uint8_t {
  new_style,
  old_style,
  /// The new syntax as this library writes it for itself, in which a string may hold a zero byte.
  exact,
};

enum class token_kind : std::uint8_t { end, literal, identifier, operation, fallback, punctuation };

struct token {
  token_kind kind = token_kind::end;
  std::size_t offset = 0;
  /// As it was written.
  std::string_view text;
  value literal;
  name identifier;
  op operation = op::add;
};

class lexer {
public:
  lexer(std::string_view text, dialect style) : text_(text), style_(style) {}

  /// Throws syntax_error.
  token next();

  [[noreturn]] void fail(std::size_t offset, const std::string& cause) const;

private:
  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }

  void skip_blanks();
  void skip_digits();
  bool at_number() const;
  void read_number(token& result);
  void read_word(token& result);
  void read_symbol(token& result);
  std::string read_quoted();
  std::string read_old_quoted();
  char read_escape();

  std::string_view text_;
  dialect style_;
  std::size_t at_ = 0;
  /// Decides whether a minus sign subtracts or begins a number.
  bool after_operand_ = false;
};

/// Whether an attribute of this name must be written in single quotes.
bool needs_quotes(std::string_view word);

}  // namespace troupe::classad
