#pragma once

#include "runtime/classad/internal/tree.hpp"

// What the operators make of values that are already evaluated.
namespace troupe::classad {

value apply_unary(op which, const value& operand);

/// Any operator but `&&` and `||`, which choose what to evaluate.
value apply_binary(op which, const value& left, const value& right);

/// A boolean, integer or real.
inline bool is_number(const value& operand) {
  return operand.type() >= value_type::boolean && operand.type() <= value_type::real;
}

/// Below, at or above zero, in any letter case.
int compare_folded(std::string_view a, std::string_view b);

}  // namespace troupe::classad
