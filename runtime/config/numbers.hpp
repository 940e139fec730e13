#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "runtime/classad/value.hpp"

// Expanded text as a value. Each of these takes a ClassAd expression too, such as `4 * 1024`.
namespace troupe::config {

/// Nothing if the text is no expression.
std::optional<classad::value> evaluate_text(std::string_view text);

/// Whether the text is an expression that may call random().
bool uses_chance(std::string_view text);

/// A real loses its fraction.
std::optional<std::int64_t> evaluate_integer(std::string_view text);
std::optional<double> evaluate_real(std::string_view text);

/// true, yes and t, their opposites, or a number, in any letter case. This one takes no expression.
std::optional<bool> literal_truth(std::string_view text);

}  // namespace troupe::config
