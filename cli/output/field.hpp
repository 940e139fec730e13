#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/classad/ad.hpp"

namespace troupe::cli {

/// Parses an expression from the command line. The error names `flag` and quotes the text.
classad::expr parse_argument(std::string_view flag, std::string_view text);

/// One `-format FORMAT EXPRESSION`, or one expression of `-af`.
///
/// The format has C's escapes and at most one conversion: printf's for numbers, %c and %s, or %v (any value),
/// %V (strings in quotes), %r (unevaluated), %T (a duration) and %Y (a date). The user's text never reaches
/// printf.
class field {
public:
  /// Throws input_error for any other format.
  field(std::string_view format, classad::expr source);

  /// Appends nothing, not even the text around the conversion, if the value does not suit it.
  void append(std::string& out, const classad::ad& from) const;

  const classad::expr& source() const { return source_; }

private:
  std::size_t read_conversion(std::string_view format, std::size_t at);
  bool append_converted(std::string& out, const classad::ad& from) const;
  void append_number(std::string& out, const classad::value& number) const;
  void pad_text(std::string& out, std::size_t start) const;

  classad::expr source_;
  /// Set if `source_` is just a name.
  std::optional<classad::name> attribute_;
  std::string before_;
  std::string after_;
  /// 0 if there is no conversion.
  char letter_ = 0;
  std::string flags_;
  int width_ = 0;
  /// Negative if none is given.
  int precision_ = -1;
};

}  // namespace troupe::cli
