#pragma once

#include <string_view>

namespace troupe::classad {

inline constexpr std::string_view json_expr_opener = "/Expr(";
inline constexpr std::string_view json_expr_closer = ")/";

/// Whether a JSON string, with its escapes undone, stands for an expression.
constexpr bool is_json_expr(std::string_view text) {
  return text.starts_with(json_expr_opener) && text.ends_with(json_expr_closer);
}

}  // namespace troupe::classad
