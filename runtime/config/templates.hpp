#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace troupe::config {

/// What `use CATEGORY : NAME` stands for in a configuration.
struct config_template {
  std::string_view category;
  std::string_view name;
  std::string_view text;
};

std::span<const config_template> templates();

/// In any letter case. An empty `name` asks whether the category exists.
std::optional<std::string> find_template(std::string_view category, std::string_view name);

}  // namespace troupe::config
