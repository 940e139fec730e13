#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/config/settings.hpp"

namespace troupe::dag {

/// Does a workflow's errands (errands.hpp) with the rights of this process, blocking.
class clerk {
public:
  /// Takes an encoded `errand`, and returns the first piece of its answer; or takes nothing, and returns the
  /// next piece. A failure throws.
  std::string run(std::string_view encoded);
  bool has_more() const { return !answer_.empty(); }

private:
  std::string answer_to(std::string_view encoded);
  const config::settings& settings_of(const std::string& knobs);

  std::string answer_;
  std::size_t answered_ = 0;
  std::string knobs_;
  std::optional<config::settings> settings_;
};

}  // namespace troupe::dag
