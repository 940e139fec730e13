#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/classad/internal/tree.hpp"

// The values of one expression in many rows, and the operators on them.
namespace troupe::classad {

/// What some values have in common if all are booleans, all integers or all reals, and a double holds each.
struct number_range {
  static std::optional<number_range> of(const value& single);

  value_type type = value_type::integer;
  /// None is further from zero.
  double largest = 0;
};

/// What is wanted of a value: 1 or 0 for whether it is true, or its number, which is NaN if it has none.
enum class reading : std::uint8_t { truth, number };
double read_as(reading wanted, const value& answer);

/// A value for each row, or one for all. Numbers of one type are kept as bare doubles while they stay so.
class series {
public:
  explicit series(value for_all = {}) : values_{std::move(for_all)} {}
  explicit series(std::vector<value> values) : values_(std::move(values)) {}
  series(std::vector<double> numbers, number_range range) : numbers_(std::move(numbers)), range_(range) {}

  std::size_t size() const { return range_ ? numbers_.size() : values_.size(); }
  value operator[](std::size_t row) const;
  std::size_t longest_text() const;
  /// One for each of its own values.
  std::vector<double> read(reading wanted) &&;

  /// Any binary operator. With `&&` and `||`, `left` must be booleans, undefined or error.
  static series combine(op which, series left, series right);

private:
  /// Empty unless the operator is one that doubles compute exactly for these operands.
  static std::optional<series> combine_numbers(op which, series& left, series& right);
  std::optional<number_range> range() const;
  std::vector<double> take_numbers();

  std::vector<value> values_;
  std::vector<double> numbers_;
  std::optional<number_range> range_;
};

}  // namespace troupe::classad
