#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/config/settings.hpp"

namespace troupe::dag {

/// Does a workflow's errands (errands.hpp) with the rights of this process, blocking.
class clerk {
public:
  /// Takes an encoded `errand`, and returns its answer. A failure throws.
  std::string run(std::string_view encoded);

private:
  const config::settings& settings_of(const std::string& knobs);

  std::string knobs_;
  std::optional<config::settings> settings_;
};

}  // namespace troupe::dag
