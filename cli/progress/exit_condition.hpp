#pragma once

#include <string>
#include <string_view>

#include "cli/progress/tally.hpp"

namespace troupe::cli::progress {

/// A `-exit` of condor_watch_q, such as `all,done` or `any,held,1`.
class exit_condition {
public:
  /// Throws input_error.
  explicit exit_condition(std::string_view text);

  bool holds(const counts& jobs) const;
  int status() const { return status_; }
  /// "any held"
  std::string name() const { return grouper_ + ' ' + state_; }

private:
  std::string grouper_;
  std::string state_;
  int status_ = 0;
};

}  // namespace troupe::cli::progress
