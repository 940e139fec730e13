#include <algorithm>

#include "runtime/classad/internal/function.hpp"
#include "runtime/classad/internal/lexer.hpp"
#include "runtime/classad/internal/operators.hpp"
#include "runtime/system/text.hpp"

namespace troupe::classad {

namespace {

value concatenate(const call& args) {
  std::string text;
  for (std::size_t i = 0; i < args.size(); ++i) {
    value piece = args.as_text(args[i]);
    if (!all_strings(piece)) return piece;
    text += piece.text();
  }
  return text;
}

/// Leaves out what is undefined, and is undefined only if nothing else came.
class joiner {
public:
  joiner(const call& args, const value& separator) : args_(args), separator_(args.as_text(separator)) {
    note(separator_);
  }

  void add(const value& given) {
    const value piece = args_.as_text(given);
    if (!note(piece)) return;
    args_.machine.spend_on_text(separator_.text().size());
    if (!text_.empty()) text_ += separator_.text();
    text_ += piece.text();
    has_text_ = true;
  }

  value result() const {
    return failed_ ? value::error() : has_undefined_ && !has_text_ ? value() : value(text_);
  }

private:
  bool note(const value& piece) {
    failed_ = failed_ || piece.is_error();
    has_undefined_ = has_undefined_ || piece.is_undefined();
    return all_strings(piece);
  }

  const call& args_;
  value separator_;
  std::string text_;
  bool has_text_ = false;
  bool has_undefined_ = false;
  bool failed_ = false;
};

/// join(list), join(separator, list) or join(separator, item, ...).
value join(const call& args) {
  if (args.size() == 0) return "";
  const value last = args[args.size() - 1];
  const bool of_list = args.size() <= 2 && last.as_list() != nullptr;
  joiner joined(args, args.size() > 1 ? args[0] : of_list ? value("") : last);
  if (of_list) {
    for (const auto& item : *last.as_list()) joined.add(args.item(last, item));
  } else if (args.size() > 1) {
    for (std::size_t i = 1; i + 1 < args.size(); ++i) joined.add(args[i]);
    joined.add(last);
  }
  return joined.result();
}

template <std::string (*Change)(std::string_view)>
value change_case(const call& args) {
  const value text = args.as_text(args[0]);
  return all_strings(text) ? value(Change(text.text())) : text;
}

value substring(const call& args) {
  const value whole = args[0];
  const value offset = args[1];
  const auto size = static_cast<std::int64_t>(whole.text().size());
  const value length = args.optional(2, size);
  if (whole.is_undefined() || offset.is_undefined() || length.is_undefined()) return {};
  if (!all_strings(whole) || offset.type() != value_type::integer || length.type() != value_type::integer) {
    return value::error();
  }
  // Negative numbers count from the end.
  const auto from = std::clamp(*offset.as_integer(), -size, size);
  const auto start = from < 0 ? size + from : from;
  const auto wanted = std::clamp(*length.as_integer(), -size, size);
  const auto count = wanted < 0 ? std::max<std::int64_t>(size - start + wanted, 0) : wanted;
  return whole.text().substr(static_cast<std::size_t>(start), static_cast<std::size_t>(count));
}

int sign_of(int order) {
  return std::clamp(order, -1, 1);
}

int order_exactly(std::string_view a, std::string_view b) {
  return sign_of(a.compare(b));
}

int order_in_any_case(std::string_view a, std::string_view b) {
  return sign_of(compare_folded(a, b));
}

/// The digits at some place in a version.
struct digit_run {
  explicit digit_run(std::string_view text) {
    while (static_cast<std::size_t>(length) < text.size() && is_digit(text[length])) ++length;
    while (padding + 1 < length && text[padding] == '0') ++padding;
  }
  int length = 0;
  /// Zeros in front of the number, which make it a fraction.
  int padding = 0;
};

/// As strverscmp(3): 000 < 00 < 01 < 010 < 09 < 0 < 1 < 9 < 10.
int order_versions(std::string_view a, std::string_view b) {
  const auto [in_a, in_b] = std::mismatch(a.begin(), a.end(), b.begin(), b.end());
  const int by_character = (in_a != a.end() ? *in_a : 0) - (in_b != b.end() ? *in_b : 0);
  auto start = static_cast<std::size_t>(in_a - a.begin());
  while (start > 0 && is_digit(a[start - 1])) --start;
  const digit_run left(a.substr(start));
  const digit_run right(b.substr(start));
  if (left.length == 0 || right.length == 0) return by_character;
  if (left.padding != right.padding) return right.padding - left.padding;
  return left.padding > 0 || left.length == right.length ? by_character : left.length - right.length;
}

template <int (*Order)(std::string_view, std::string_view)>
value order_texts(const call& args) {
  const value a = args.as_text(args[0]);
  const value b = args.as_text(args[1]);
  if (a.is_undefined() || b.is_undefined()) return {};
  return all_strings(a, b) ? value(Order(a.text(), b.text())) : value::error();
}

template <op Test>
value test_versions(const call& args) {
  return apply_binary(Test, order_texts<order_versions>(args), 0);
}

value version_in_range(const call& args) {
  const value version = args.as_text(args[0]);
  const value oldest = args.as_text(args[1]);
  const value newest = args.as_text(args[2]);
  if (oldest.is_undefined() || newest.is_undefined()) return {};
  if (!all_strings(version, oldest, newest)) return value::error();
  return order_versions(oldest.text(), version.text()) <= 0 &&
         order_versions(version.text(), newest.text()) <= 0;
}

}  // namespace

std::span<const function> string_functions() {
  static constexpr function table[] = {
      {"string", 1, 1, concatenate},
      {"strcat", 0, function::any_number, concatenate},
      {"join", 0, function::any_number, join},
      {"toUpper", 1, 1, change_case<to_upper>},
      {"toLower", 1, 1, change_case<to_lower>},
      {"substr", 2, 3, substring},
      {"strcmp", 2, 2, order_texts<order_exactly>},
      {"stricmp", 2, 2, order_texts<order_in_any_case>},
      {"versioncmp", 2, 2, order_texts<order_versions>},
      {"versionLT", 2, 2, test_versions<op::less>},
      {"versionLE", 2, 2, test_versions<op::less_equal>},
      {"versionEQ", 2, 2, test_versions<op::equal>},
      {"versionGE", 2, 2, test_versions<op::greater_equal>},
      {"versionGT", 2, 2, test_versions<op::greater>},
      {"version_in_range", 3, 3, version_in_range},
  };
  return table;
}

}  // namespace troupe::classad
