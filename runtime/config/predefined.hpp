#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The macros that exist before any file is read: facts of this machine and process, and a few constants.
namespace troupe::config {

/// Unexpanded. It detects only what `name` needs.
std::optional<std::string> predefined_macro(std::string_view name);

std::vector<std::string_view> predefined_names();

}  // namespace troupe::config
