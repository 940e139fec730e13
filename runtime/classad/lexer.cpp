#include "runtime/classad/internal/lexer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "runtime/system/text.hpp"

namespace troupe::classad {

namespace {

bool begins_word(char c) {
  return c == '_' || (to_lower(c) >= 'a' && to_lower(c) <= 'z');
}

bool continues_word(char c) {
  return begins_word(c) || is_digit(c);
}

std::optional<value> keyword_value(std::string_view word) {
  if (iequals(word, "true")) return true;
  if (iequals(word, "false")) return false;
  if (iequals(word, "undefined")) return value();
  if (iequals(word, "error")) return value::error();
  return std::nullopt;
}

std::optional<op> keyword_operator(std::string_view word) {
  if (iequals(word, "is")) return op::is;
  if (iequals(word, "isnt")) return op::isnt;
  return std::nullopt;
}

std::size_t column_of(std::string_view text, std::size_t offset) {
  const auto newline = text.substr(0, offset).rfind('\n');
  return newline == std::string_view::npos ? offset + 1 : offset - newline;
}

}  // namespace

bool is_identifier(std::string_view text) {
  return !text.empty() && begins_word(text.front()) && std::all_of(text.begin(), text.end(), continues_word);
}

bool needs_quotes(std::string_view word) {
  return !is_identifier(word) || keyword_value(word) || keyword_operator(word) || iequals(word, "parent");
}

syntax_error::syntax_error(std::string_view text, std::size_t offset, const std::string& cause)
    : input_error(fmt::format("{} at column {}", cause, column_of(text, offset))),
      line_(1 + static_cast<int>(std::count(text.data(), text.data() + offset, '\n'))) {}

void lexer::fail(std::size_t offset, const std::string& cause) const {
  throw syntax_error(text_, offset, cause);
}

token lexer::next() {
  skip_blanks();
  token result;
  result.offset = at_;
  if (at_ == text_.size()) return result;
  if (at_number()) {
    read_number(result);
  } else if (begins_word(peek())) {
    read_word(result);
  } else if (peek() == '"') {
    result.kind = token_kind::literal;
    result.literal = style_ == dialect::old_style ? read_old_quoted() : read_quoted();
  } else if (peek() == '\'') {
    result.kind = token_kind::identifier;
    result.identifier = style_ == dialect::old_style ? read_old_quoted() : read_quoted();
  } else {
    read_symbol(result);
  }
  result.text = text_.substr(result.offset, at_ - result.offset);
  after_operand_ = result.kind == token_kind::literal || result.kind == token_kind::identifier ||
                   result.text == ")" || result.text == "]" || result.text == "}";
  return result;
}

void lexer::skip_blanks() {
  while (true) {
    if (is_space(peek())) {
      ++at_;
    } else if (peek() == '/' && peek(1) == '/') {
      at_ = std::min(text_.find('\n', at_), text_.size());
    } else if (peek() == '/' && peek(1) == '*') {
      const auto end = text_.find("*/", at_ + 2);
      if (end == std::string_view::npos) fail(at_, "a comment that is never closed begins");
      at_ = end + 2;
    } else {
      return;
    }
  }
}

void lexer::skip_digits() {
  while (is_digit(peek())) ++at_;
}

bool lexer::at_number() const {
  const std::size_t sign = peek() == '-' && !after_operand_ ? 1 : 0;
  return is_digit(peek(sign)) || (peek(sign) == '.' && is_digit(peek(sign + 1)));
}

void lexer::read_number(token& result) {
  const auto start = at_;
  if (peek() == '-') ++at_;
  skip_digits();
  const auto integer_end = at_;
  if (peek() == '.') {
    if (!is_digit(peek(1))) fail(at_, "a digit must follow the decimal point");
    ++at_;
    skip_digits();
  }
  if (to_lower(peek()) == 'e') {
    const std::size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
    if (!is_digit(peek(1 + sign))) fail(at_, "digits must follow the exponent's 'e'");
    at_ += 1 + sign;
    skip_digits();
  }
  const auto digits = text_.substr(start, at_ - start);
  result.kind = token_kind::literal;
  if (at_ != integer_end) {
    result.literal = std::strtod(std::string(digits).c_str(), nullptr);
    return;
  }
  if (digits.front() == '0' && (digits.size() > 1 || to_lower(peek()) == 'x')) {
    fail(start, "integers are decimal and have no leading zero, unlike the one");
  }
  const auto integer = to_integer(digits);
  if (!integer) fail(start, "an integer does not fit in 64 bits");
  result.literal = *integer;
}

void lexer::read_word(token& result) {
  const auto start = at_;
  while (continues_word(peek())) ++at_;
  const auto word = text_.substr(start, at_ - start);
  if (auto literal = keyword_value(word)) {
    result.kind = token_kind::literal;
    result.literal = std::move(*literal);
  } else if (const auto operation = keyword_operator(word)) {
    result.kind = token_kind::operation;
    result.operation = *operation;
  } else {
    result.kind = token_kind::identifier;
    result.identifier = word;
  }
}

void lexer::read_symbol(token& result) {
  const auto rest = text_.substr(at_);
  std::size_t longest = 0;
  for (std::size_t i = 0; i < operator_table.size(); ++i) {
    const auto text = operator_table[i].text;
    if (text.front() != rest.front() || text.size() <= longest || !rest.starts_with(text)) continue;
    longest = text.size();
    result.kind = token_kind::operation;
    result.operation = static_cast<op>(i);
  }
  at_ += longest;
  if (longest > 0) return;

  const char symbol = rest.front();
  if (std::string_view("()[]{},;.?:=").find(symbol) == std::string_view::npos) {
    fail(at_, symbol > ' ' && symbol <= '~'
                  ? fmt::format("unexpected '{}'", symbol)
                  : fmt::format("unexpected byte 0x{:02X}", static_cast<unsigned char>(symbol)));
  }
  result.kind = token_kind::punctuation;
  ++at_;
  if (symbol != '?') return;
  while (is_space(peek())) ++at_;
  if (peek() != ':') {
    at_ = result.offset + 1;
    return;
  }
  result.kind = token_kind::fallback;
  ++at_;
}

std::string lexer::read_quoted() {
  const auto start = at_;
  const char quote = text_[at_++];
  std::string content;
  while (true) {
    if (at_ >= text_.size()) fail(start, "a quote is never closed");
    const char c = text_[at_++];
    if (c != quote) {
      content += c == '\\' && at_ < text_.size() ? read_escape() : c;
      if (content.back() == '\0' && style_ != dialect::exact) fail(at_ - 1, "a string holds a zero byte");
      continue;
    }
    // As in C, strings that stand side by side are one.
    std::size_t gap = 0;
    while (is_space(peek(gap))) ++gap;
    if (peek(gap) != quote) return content;
    at_ += gap + 1;
  }
}

char lexer::read_escape() {
  const char c = text_[at_++];
  constexpr std::string_view letters = "abfnrtv";
  if (const auto found = letters.find(c); found != std::string_view::npos) return "\a\b\f\n\r\t\v"[found];
  if (c < '0' || c > '7') return c;
  int code = c - '0';
  const int most_digits = code < 4 ? 3 : 2;
  for (int digits = 1; digits < most_digits && peek() >= '0' && peek() <= '7'; ++digits) {
    code = code * 8 + (text_[at_++] - '0');
  }
  return static_cast<char>(code);
}

std::string lexer::read_old_quoted() {
  const auto start = at_;
  const char quote = text_[at_++];
  std::string content;
  while (at_ < text_.size()) {
    const char c = text_[at_++];
    if (c == quote) return content;
    if (c == '\0') fail(at_ - 1, "a string holds a zero byte");
    // The very last quote always closes, so that "C:\" is a string.
    const bool escapes =
        c == '\\' && peek() == quote && text_.find_first_not_of(" \t\r\n", at_ + 1) != std::string_view::npos;
    content += escapes ? text_[at_++] : c;
  }
  fail(start, "a quote is never closed");
}

}  // namespace troupe::classad
