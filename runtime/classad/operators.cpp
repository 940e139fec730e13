#include "runtime/classad/internal/operators.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/system/text.hpp"

namespace troupe::classad {

namespace {

// Integers wrap, as in HTCondor; unsigned arithmetic is the defined way to do that.
std::uint64_t bits_of(std::int64_t number) {
  return static_cast<std::uint64_t>(number);
}

bool is_whole(const value& operand) {
  return operand.type() == value_type::integer || operand.type() == value_type::boolean;
}

template <class T>
bool compare_as(op which, T a, T b) {
  switch (which) {
    case op::equal:
      return a == b;
    case op::not_equal:
      return a != b;
    case op::less:
      return a < b;
    case op::less_equal:
      return a <= b;
    case op::greater:
      return a > b;
    default:
      return a >= b;
  }
}

value comparison(op which, const value& a, const value& b) {
  if (is_whole(a) && is_whole(b))
    return compare_as(which, internals::integer_in(a), internals::integer_in(b));
  if (is_number(a) && is_number(b)) return compare_as(which, *a.as_real(), *b.as_real());
  if (a.type() != b.type()) return value::error();
  switch (a.type()) {
    case value_type::string:
      return compare_as(which, compare_folded(a.text(), b.text()), 0);
    case value_type::absolute_time:
      return compare_as(which, a.as_absolute_time()->seconds, b.as_absolute_time()->seconds);
    case value_type::relative_time:
      return compare_as(which, internals::real_in(a), internals::real_in(b));
    default:
      return value::error();
  }
}

value identity(const value& a, const value& b, bool wanted) {
  if (a.type() != b.type()) return !wanted;
  if (a.type() == value_type::list || a.type() == value_type::ad) return value::error();
  if (a.type() == value_type::real) return (internals::real_in(a) == internals::real_in(b)) == wanted;
  return (a == b) == wanted;
}

value integer_arithmetic(op which, std::int64_t a, std::int64_t b) {
  if (which == op::add) return bits_of(a) + bits_of(b);
  if (which == op::subtract) return bits_of(a) - bits_of(b);
  if (which == op::multiply) return bits_of(a) * bits_of(b);
  if (b == 0) return value::error();
  if (a == std::numeric_limits<std::int64_t>::min() && b == -1) {
    return which == op::divide ? std::numeric_limits<std::int64_t>::max() : 0;
  }
  return which == op::divide ? a / b : a % b;
}

value real_arithmetic(op which, double a, double b) {
  if (which == op::remainder) return value::error();
  const double result = which == op::add        ? a + b
                        : which == op::subtract ? a - b
                        : which == op::multiply ? a * b
                                                : a / b;
  // HTCondor lets negative infinity and NaN through.
  return result == HUGE_VAL ? value::error() : value(result);
}

value shifted_time(absolute_time time, op which, relative_time by) {
  const auto seconds = value(by.seconds).as_integer();
  if (!seconds) return value::error();
  return value(absolute_time{*integer_arithmetic(which, time.seconds, *seconds).as_integer(), time.offset});
}

value time_arithmetic(op which, const value& a, const value& b) {
  const auto date_a = a.as_absolute_time();
  const auto date_b = b.as_absolute_time();
  const auto span_a = a.as_relative_time();
  const auto span_b = b.as_relative_time();
  const auto span = [](double seconds) { return value(relative_time{seconds}); };
  const auto is_factor = [](const value& x) { return is_number(x) && x.type() != value_type::boolean; };
  if (which == op::add || which == op::subtract) {
    if (date_a && span_b) return shifted_time(*date_a, which, *span_b);
    if (span_a && span_b) return span(span_a->seconds + (which == op::add ? 1 : -1) * span_b->seconds);
  }
  if (which == op::add && span_a && date_b) return shifted_time(*date_b, which, *span_a);
  if (which == op::subtract && date_a && date_b) {
    return span(*integer_arithmetic(which, date_a->seconds, date_b->seconds).as_real());
  }
  if (which == op::multiply && span_a && is_factor(b)) return span(span_a->seconds * *b.as_real());
  if (which == op::multiply && is_factor(a) && span_b) return span(*a.as_real() * span_b->seconds);
  if (which == op::divide && span_a && is_factor(b) && b.is_true())
    return span(span_a->seconds / *b.as_real());
  return value::error();
}

value arithmetic(op which, const value& a, const value& b) {
  if (is_whole(a) && is_whole(b)) {
    return integer_arithmetic(which, internals::integer_in(a), internals::integer_in(b));
  }
  if (is_number(a) && is_number(b)) return real_arithmetic(which, *a.as_real(), *b.as_real());
  return time_arithmetic(which, a, b);
}

value bitwise(op which, const value& left, const value& right) {
  if (left.type() != value_type::integer || right.type() != value_type::integer) return value::error();
  const auto a = internals::integer_in(left);
  const auto b = internals::integer_in(right);
  // A count outside 0 to 63 does what it does in HTCondor on x86-64.
  const auto count = bits_of(b) % 64;
  switch (which) {
    case op::bit_or:
      return a | b;
    case op::bit_xor:
      return a ^ b;
    case op::bit_and:
      return a & b;
    case op::shift_left:
      return bits_of(a) << count;
    case op::shift_right:
      return a >= 0 ? a >> count : a >> std::clamp<std::int64_t>(b, 0, 63);
    default:
      return a < 0 && b == 64 ? 0 : bits_of(a) >> count;
  }
}

}  // namespace

int compare_folded(std::string_view a, std::string_view b) {
  if (a == b) return 0;
  const auto common = std::min(a.size(), b.size());
  for (std::size_t i = 0; i < common; ++i) {
    const int order = static_cast<unsigned char>(to_lower(a[i])) - static_cast<unsigned char>(to_lower(b[i]));
    if (order != 0) return order;
  }
  return static_cast<int>(a.size() > common) - static_cast<int>(b.size() > common);
}

value apply_unary(op which, const value& operand) {
  if (operand.is_undefined()) return operand;
  if (which == op::logical_not) return is_number(operand) ? value(!operand.is_true()) : value::error();
  switch (operand.type()) {
    case value_type::integer: {
      const auto bits = bits_of(internals::integer_in(operand));
      return which == op::bit_not ? ~bits : which == op::subtract ? 0 - bits : bits;
    }
    case value_type::real:
    case value_type::relative_time: {
      if (which == op::bit_not) return value::error();
      const double real = which == op::subtract ? -internals::real_in(operand) : internals::real_in(operand);
      return operand.type() == value_type::real ? value(real) : value(relative_time{real});
    }
    default:
      return value::error();
  }
}

value apply_binary(op which, const value& left, const value& right) {
  if (which == op::is || which == op::isnt) return identity(left, right, which == op::is);
  if (left.is_error() || right.is_error()) return value::error();
  if (left.is_undefined() || right.is_undefined()) return {};
  if (which >= op::equal && which <= op::greater_equal) return comparison(which, left, right);
  if (which >= op::add) return arithmetic(which, left, right);
  return bitwise(which, left, right);
}

}  // namespace troupe::classad
