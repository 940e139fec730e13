#pragma once

#include <string>
#include <vector>

namespace troupe::testing {

struct plot_line {
  std::string name;
  /// Seconds, and the figure then.
  std::vector<std::pair<double, double>> points;
};

/// A plot over time, as SVG. Both axes start at 0. The texts hold no markup.
std::string plot_svg(std::string_view title, const std::vector<plot_line>& lines);

}  // namespace troupe::testing
