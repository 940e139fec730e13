#pragma once

#include <optional>
#include <string>

#include "cli/progress/tally.hpp"

namespace troupe::cli::progress {

struct bar_style {
  bool color = false;
  /// Block characters, and not `#`, `!`, `=` and `-`.
  bool unicode = false;
};

/// "412/1000 done, 3 failed, 8 running, 577 idle, 120/s, 5s left". Done jobs are those that have succeeded.
std::string status_line(const counts& jobs, std::optional<double> jobs_per_second);

/// A bar and the status line in fewer than `width` columns. What matters least is left out first.
std::string bar_line(const counts& jobs, std::optional<double> jobs_per_second, std::size_t width,
                     bar_style style);

}  // namespace troupe::cli::progress
