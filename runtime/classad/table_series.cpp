#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "runtime/classad/internal/operators.hpp"
#include "runtime/classad/internal/series.hpp"

namespace troupe::classad {

namespace {

/// A double holds every integer below this, and no real below it has overflowed.
constexpr double exact_in_double = 0x1p53;

/// One more operand of `&&` or `||`.
value logic_step(const value& so_far, const value& operand, bool decisive) {
  if (so_far.is_error() || (!so_far.is_undefined() && so_far.is_true() == decisive)) return so_far;
  if (operand.is_undefined()) return {};
  if (!is_number(operand)) return value::error();
  return operand.is_true() == decisive ? value(decisive) : so_far;
}

template <class Operation>
std::vector<double> pairwise(std::vector<double> left, std::vector<double> right, Operation operation) {
  if (left.size() < right.size()) {
    for (const double single = left[0]; double& each : right) each = operation(single, each);
    return right;
  }
  if (right.size() < left.size()) {
    for (const double single = right[0]; double& each : left) each = operation(each, single);
  } else {
    std::ranges::transform(left, right, left.begin(), operation);
  }
  return left;
}

}  // namespace

std::optional<number_range> number_range::of(const value& single) {
  if (!is_number(single)) return std::nullopt;
  const double size = std::abs(*single.as_real());
  return size < exact_in_double ? std::optional(number_range{single.type(), size}) : std::nullopt;
}

double read_as(reading wanted, const value& answer) {
  if (wanted == reading::truth) return answer.is_true() ? 1 : 0;
  return answer.as_real().value_or(std::numeric_limits<double>::quiet_NaN());
}

value series::operator[](std::size_t row) const {
  if (size() == 1) row = 0;
  if (!range_) return values_[row];
  if (range_->type == value_type::boolean) return numbers_[row] != 0;
  return range_->type == value_type::real ? value(numbers_[row])
                                          : value(static_cast<std::int64_t>(numbers_[row]));
}

std::size_t series::longest_text() const {
  std::size_t longest = 0;
  for (const value& each : values_) {
    if (each.type() == value_type::string) longest = std::max(longest, each.text().size());
  }
  return longest;
}

std::vector<double> series::read(reading wanted) && {
  if (!range_) {
    numbers_.resize(values_.size());
    std::ranges::transform(values_, numbers_.begin(),
                           [&](const value& each) { return read_as(wanted, each); });
  } else if (wanted == reading::truth && range_->type != value_type::boolean) {
    for (double& each : numbers_) each = each != 0 ? 1 : 0;
  }
  return std::move(numbers_);
}

std::optional<number_range> series::range() const {
  return values_.size() == 1 ? number_range::of(values_[0]) : range_;
}

std::vector<double> series::take_numbers() {
  return range_ ? std::move(numbers_) : std::vector{*values_[0].as_real()};
}

std::optional<series> series::combine_numbers(op which, series& left, series& right) {
  if (!left.range_ && !right.range_) return std::nullopt;
  const std::optional<number_range> a = left.range();
  const std::optional<number_range> b = right.range();
  if (!a || !b) return std::nullopt;
  const auto apply = [&](number_range range, auto operation) -> std::optional<series> {
    if (range.largest >= exact_in_double) return std::nullopt;
    return series(pairwise(left.take_numbers(), right.take_numbers(), operation), range);
  };
  const number_range truths{value_type::boolean, 1};
  const value_type type = std::max({a->type, b->type, value_type::integer});
  switch (which) {
    case op::logical_or:
      return apply(truths, std::logical_or<>());
    case op::logical_and:
      return apply(truths, std::logical_and<>());
    case op::equal:
      return apply(truths, std::equal_to<>());
    case op::not_equal:
      return apply(truths, std::not_equal_to<>());
    case op::less:
      return apply(truths, std::less<>());
    case op::less_equal:
      return apply(truths, std::less_equal<>());
    case op::greater:
      return apply(truths, std::greater<>());
    case op::greater_equal:
      return apply(truths, std::greater_equal<>());
    case op::add:
      return apply({type, a->largest + b->largest}, std::plus<>());
    case op::subtract:
      return apply({type, a->largest + b->largest}, std::minus<>());
    case op::multiply: {
      // An integer has no negative zero. Adding 0.0 clears that sign, and adding -0.0 changes nothing.
      const double zero = type == value_type::real ? -0.0 : 0.0;
      return apply({type, a->largest * b->largest}, [zero](double x, double y) { return x * y + zero; });
    }
    default:
      return std::nullopt;
  }
}

series series::combine(op which, series left, series right) {
  if (std::optional<series> numbers = combine_numbers(which, left, right)) return std::move(*numbers);
  const std::size_t rows = std::max(left.size(), right.size());
  std::vector<value> values;
  values.reserve(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    values.push_back(which <= op::logical_and ? logic_step(left[row], right[row], which == op::logical_or)
                                              : apply_binary(which, left[row], right[row]));
  }
  return series(std::move(values));
}

}  // namespace troupe::classad
