#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "actors/execute/inventory.hpp"

namespace troupe::actors::execute {

/// The environment variables that tell a job which devices are its own.
class device_variables {
public:
  device_variables() = default;
  /// Throws input_error for a knob that will not do.
  device_variables(const config::settings& knobs, const inventory& stock);

  /// Adds a `NAME=value` for each.
  void append_to(std::vector<std::string>& entries, const classad::ad& slot) const;

private:
  struct variable {
    std::string name;
    /// The slot's attribute that lists the ids.
    classad::name assigned;
    /// What stands for each id. One that is missing stands for itself.
    std::map<std::string, std::string> spellings;
    std::optional<std::string> if_none;
  };

  void add_configured(const config::settings& knobs, const inventory::resource& kind);

  std::vector<variable> variables_;
};

}  // namespace troupe::actors::execute
