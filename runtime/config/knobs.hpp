#pragma once

#include <span>
#include <string_view>

namespace troupe::config {

/// A knob that Troupe acts on.
struct knob {
  std::string_view name;
  /// Unexpanded. Empty means undefined.
  std::string_view default_value;
  std::string_view meaning;
};

/// Every such knob. Code that reads a new one adds a row in knobs.cpp and in docs/configuration.md.
std::span<const knob> knobs();

/// By name, in any letter case.
const knob* find_knob(std::string_view name);

}  // namespace troupe::config
