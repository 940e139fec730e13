#include "runtime/config/numbers.hpp"

#include <charconv>
#include <cmath>

#include "runtime/classad/ad.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::config {

namespace {

std::optional<double> literal_real(std::string_view text) {
  double number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc{} || end != text.data() + text.size() || !std::isfinite(number))
    return std::nullopt;
  return number;
}

}  // namespace

std::optional<classad::value> evaluate_text(std::string_view text) {
  try {
    return classad::evaluate(classad::parse_expr(text, classad::syntax::old_style));
  } catch (const input_error&) {
    return std::nullopt;
  }
}

bool uses_chance(std::string_view text) {
  // The word may be part of a name or a string, and an expression without it is unstable only by its time.
  if (to_lower(text).find("random") == std::string::npos) return false;
  try {
    return !is_stable(classad::parse_expr(text, classad::syntax::old_style));
  } catch (const input_error&) {
    return false;
  }
}

std::optional<std::int64_t> evaluate_integer(std::string_view text) {
  if (const auto number = to_integer(trim(text))) return number;
  const auto value = evaluate_text(text);
  return value ? value->as_integer() : std::nullopt;
}

std::optional<double> evaluate_real(std::string_view text) {
  if (const auto number = literal_real(trim(text))) return number;
  const auto value = evaluate_text(text);
  return value ? value->as_real() : std::nullopt;
}

std::optional<bool> literal_truth(std::string_view text) {
  if (iequals(text, "true") || iequals(text, "yes") || iequals(text, "t")) return true;
  if (iequals(text, "false") || iequals(text, "no") || iequals(text, "f")) return false;
  if (const auto number = literal_real(text)) return *number != 0;
  return std::nullopt;
}

}  // namespace troupe::config
