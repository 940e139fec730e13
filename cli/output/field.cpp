#include "cli/output/field.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdio>

#include "cli/output/times.hpp"
#include "runtime/system/error.hpp"

namespace troupe::cli {

namespace {

constexpr std::string_view integer_letters = "diouxX";
constexpr std::string_view real_letters = "aAeEfFgG";
constexpr std::string_view text_letters = "csvVrRTY";
constexpr int widest_field = 10'000;

bool is_among(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

[[noreturn]] void refuse_format(std::string_view format, std::string_view cause) {
  throw input_error(fmt::format("-format '{}': {}", format, cause));
}

/// Appends what the escape at `at`, just after a backslash, stands for, and returns its end.
std::size_t read_escape(std::string_view format, std::size_t at, std::string& text) {
  constexpr std::string_view letters = "abfnrtv\\'\"?";
  constexpr std::string_view meanings = "\a\b\f\n\r\t\v\\'\"?";
  if (const auto known = letters.find(format[at]); known != std::string_view::npos) {
    text += meanings[known];
    return at + 1;
  }
  const bool hex = format[at] == 'x';
  const auto digits = hex ? format.substr(at + 1, 2) : format.substr(at, 3);
  unsigned code = 0;
  const auto [end, failure] =
      std::from_chars(digits.data(), digits.data() + digits.size(), code, hex ? 16 : 8);
  if (failure != std::errc{}) {
    text += '\\';
    return at;
  }
  text += static_cast<char>(code);
  return static_cast<std::size_t>(end - format.data());
}

int read_size(std::string_view format, std::size_t& at) {
  int size = 0;
  for (; at < format.size() && is_among(format[at], "0123456789"); ++at) {
    size = size * 10 + (format[at] - '0');
    if (size > widest_field) refuse_format(format, fmt::format("a width may be at most {}", widest_field));
  }
  return size;
}

template <class Number>
void append_printed(std::string& out, const std::string& conversion, int width, int precision,
                    Number number) {
  const auto size =
      static_cast<std::size_t>(std::snprintf(nullptr, 0, conversion.c_str(), width, precision, number));
  const auto start = out.size();
  out.resize(start + size);
  std::snprintf(out.data() + start, size + 1, conversion.c_str(), width, precision, number);
}

}  // namespace

classad::expr parse_argument(std::string_view flag, std::string_view text) {
  try {
    return classad::parse_expr(text, classad::syntax::old_style);
  } catch (const input_error& error) {
    throw input_error(fmt::format("{} '{}': {}", flag, text, error.what()));
  }
}

field::field(std::string_view format, classad::expr source) : source_(std::move(source)) {
  if (const auto* name = as_reference(source_)) attribute_ = *name;
  for (std::size_t at = 0; at < format.size();) {
    std::string& text = letter_ == 0 ? before_ : after_;
    if (format.substr(at).starts_with("%%")) {
      text += '%';
      at += 2;
    } else if (format[at] == '%' && at + 1 < format.size()) {
      if (letter_ != 0)
        refuse_format(format, "it has more than one conversion. Repeat -format for each value.");
      at = read_conversion(format, at + 1);
    } else if (format[at] == '\\' && at + 1 < format.size()) {
      at = read_escape(format, at + 1, text);
    } else {
      text += format[at++];
    }
  }
}

std::size_t field::read_conversion(std::string_view format, std::size_t at) {
  while (at < format.size() && is_among(format[at], "-+ #0'")) flags_ += format[at++];
  width_ = read_size(format, at);
  if (format.substr(at).starts_with('.')) precision_ = read_size(format, ++at);
  at = format.find_first_not_of("hlLqjzt", at);
  if (at == std::string_view::npos) refuse_format(format, "its conversion has no letter");
  letter_ = format[at];
  if (!is_among(letter_, integer_letters) && !is_among(letter_, real_letters) &&
      !is_among(letter_, text_letters)) {
    refuse_format(format, fmt::format("%{} is no conversion. Use %s, %d, %f, %v, %V or %r.", letter_));
  }
  return at + 1;
}

void field::append(std::string& out, const classad::ad& from) const {
  const auto start = out.size();
  out += before_;
  if (letter_ == 0 || append_converted(out, from)) {
    out += after_;
  } else {
    out.resize(start);
  }
}

bool field::append_converted(std::string& out, const classad::ad& from) const {
  constexpr auto style = classad::syntax::old_style;
  const auto start = out.size();
  const classad::expr* stored = attribute_ ? from.find(*attribute_) : nullptr;
  const classad::value result = stored && stored->literal() ? *stored->literal() : evaluate(source_, from);
  const bool is_string = result.type() == classad::value_type::string;
  switch (letter_) {
    case 'r':
    case 'R':
      append_expr(out, stored ? *stored : attribute_ ? classad::expr() : source_, style);
      break;
    case 's':
    case 'v':
    case 'V':
      if (is_string && letter_ != 'V') {
        out += result.text();
      } else if (letter_ == 's' && stored) {
        append_expr(out, *stored, style);
      } else if (letter_ == 's' && (result.is_undefined() || result.is_error())) {
        return false;
      } else {
        append_expr(out, result, style);
      }
      break;
    default:
      if (!result.as_real()) return false;
      append_number(out, result);
  }
  if (width_ > 0 || precision_ >= 0) pad_text(out, start);
  return true;
}

void field::append_number(std::string& out, const classad::value& number) const {
  const long long whole = number.as_integer().value_or(0);
  if (letter_ == 'c') {
    out += static_cast<char>(whole);
  } else if (letter_ == 'T') {
    out += format_duration(whole);
  } else if (letter_ == 'Y') {
    out += format_date(whole);
  } else if (is_among(letter_, real_letters)) {
    append_printed(out, "%" + flags_ + "*.*" + letter_, width_, precision_, number.as_real().value_or(0));
  } else {
    append_printed(out, "%" + flags_ + "*.*ll" + letter_, width_, precision_, whole);
  }
}

void field::pad_text(std::string& out, std::size_t start) const {
  if (!is_among(letter_, text_letters)) return;
  if (precision_ >= 0) out.resize(std::min(out.size(), start + static_cast<std::size_t>(precision_)));
  const auto end = std::max(out.size(), start + static_cast<std::size_t>(width_));
  out.insert(is_among('-', flags_) ? out.size() : start, end - out.size(), ' ');
}

}  // namespace troupe::cli
