#include "tests/bench/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace troupe::testing {

namespace {

/// Maps figures from 0 to a round number onto pixels.
struct plot_axis {
  plot_axis(double most, double first_pixel, double last_pixel) : first(first_pixel), last(last_pixel) {
    step = std::pow(10, std::floor(std::log10(most)));
    if (most / step < 2) step /= 5;
    if (most / step < 4) step /= 2;
    steps = static_cast<int>(std::ceil(most / step));
  }

  double pixel(double figure) const { return first + (last - first) * figure / (step * steps); }

  double first;
  double last;
  double step;
  int steps;
};

std::string svg_text(double x, double y, std::string_view anchor, std::string_view text,
                     std::string_view colour = "#333") {
  return fmt::format("<text x='{:.0f}' y='{:.0f}' text-anchor='{}' fill='{}'>{}</text>\n", x, y, anchor,
                     colour, text);
}

}  // namespace

std::string plot_svg(std::string_view title, const std::vector<plot_line>& lines) {
  std::pair most{1.0, 1.0};
  for (const plot_line& line : lines) {
    for (const auto& [x, y] : line.points) most = {std::max(most.first, x), std::max(most.second, y)};
  }
  const plot_axis across(most.first, 70, 620);
  const plot_axis up(most.second, 270, 45);
  std::string svg =
      "<svg xmlns='http://www.w3.org/2000/svg' width='720' height='320' font-family='sans-serif' "
      "font-size='13'>\n"
      "<rect width='720' height='320' fill='white'/>\n" +
      svg_text(across.first, 22, "start", title) + svg_text(345, 310, "middle", "seconds");
  for (int tick = 0; tick <= up.steps; ++tick) {
    const double y = up.pixel(tick * up.step);
    svg += fmt::format("<path d='M{} {:.0f}H{}' stroke='#ddd'/>\n", across.first, y, across.last);
    svg += svg_text(across.first - 8, y + 4, "end", fmt::format("{:g}", tick * up.step));
  }
  for (int tick = 0; tick <= across.steps; ++tick)
    svg += svg_text(across.pixel(tick * across.step), 290, "middle", fmt::format("{:g}", tick * across.step));

  constexpr std::array colours{"#0072b2", "#d55e00", "#009e73"};
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const char* colour = colours.at(at % colours.size());
    svg += fmt::format("<polyline fill='none' stroke='{}' stroke-width='2' points='", colour);
    for (const auto& [x, y] : lines[at].points)
      svg += fmt::format("{:.1f},{:.1f} ", across.pixel(x), up.pixel(y));
    svg += "'/>\n" + svg_text(across.last + 12, up.last + 5 + 20 * static_cast<double>(at), "start",
                              lines[at].name, colour);
  }
  return svg + "</svg>\n";
}

}  // namespace troupe::testing
