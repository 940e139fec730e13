#pragma once

#include <string_view>

#include "runtime/config/statements.hpp"

namespace troupe::config {

/// Decides what follows `if` or `elif`: a boolean, a number, `defined NAME`, `defined use CATEGORY:NAME` or
/// `version >= X.Y`, perhaps after a `!`. Throws input_error with the cause alone.
bool holds(std::string_view condition, macro_source& names, surroundings& outside, const dialect& language);

}  // namespace troupe::config
