#include "cli/progress/bar.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/progress/wording.hpp"

namespace troupe::cli::progress {

namespace {

struct status_part {
  std::string text;
  int importance = 0;
};

std::string rate_text(double per_second) {
  const auto in = [](double rate, const char* unit) {
    return fmt::format("{:.{}f}/{}", rate, rate < 9.95 ? 1 : 0, unit);
  };
  if (per_second >= 1) return in(per_second, "s");
  return per_second * 60 >= 1 ? in(per_second * 60, "min") : in(per_second * 3600, "h");
}

std::vector<status_part> status_parts(const counts& jobs, std::optional<double> per_second) {
  std::vector<status_part> parts{{fmt::format("{}/{} done", jobs.succeeded, jobs.total()), 8}};
  const auto add = [&parts](std::int64_t count, const char* word, int importance) {
    if (count > 0) parts.push_back({fmt::format("{} {}", count, word), importance});
  };
  add(jobs.failed, "failed", 7);
  add(jobs.removed, "removed", 4);
  add(jobs.held, "held", 6);
  add(jobs.running, "running", 3);
  add(jobs.idle, "idle", 1);
  if (!per_second) return parts;
  parts.push_back({rate_text(*per_second), 2});
  if (const auto to_do = static_cast<double>(jobs.idle + jobs.running); to_do > 0) {
    const double seconds = std::ceil(to_do / *per_second);
    const auto left =
        seconds < 10 ? fmt::format("{:.0f}s", seconds) : span_text(std::chrono::duration<double>(seconds));
    parts.push_back({left + " left", 5});
  }
  return parts;
}

std::string join_parts(const std::vector<status_part>& parts) {
  std::string line;
  for (const status_part& part : parts) line += (line.empty() ? "" : ", ") + part.text;
  return line;
}

std::string draw_cells(const counts& jobs, std::int64_t cells, bar_style style) {
  struct segment {
    std::int64_t jobs;
    const char* ascii;
    const char* block;
    int color;
  };
  const std::array<segment, 5> segments{{{jobs.succeeded, "#", "█", 32},
                                         {jobs.failed + jobs.removed, "!", "▓", 31},
                                         {jobs.held, "!", "▓", 33},
                                         {jobs.running, "=", "▒", 36},
                                         {jobs.idle, "-", "░", 2}}};
  // Each state that has a job gets a cell, so that one failure among thousands shows.
  const auto spare =
      cells - std::ranges::count_if(segments, [](const segment& each) { return each.jobs > 0; });
  std::string bar;
  std::int64_t before = 0;
  for (const segment& each : segments) {
    if (each.jobs == 0) continue;
    const auto size = 1 + (before + each.jobs) * spare / jobs.total() - before * spare / jobs.total();
    before += each.jobs;
    if (style.color) bar += fmt::format("\x1b[{}m", each.color);
    for (std::int64_t cell = 0; cell < size; ++cell) bar += style.unicode ? each.block : each.ascii;
    if (style.color) bar += "\x1b[0m";
  }
  return bar;
}

}  // namespace

std::string status_line(const counts& jobs, std::optional<double> jobs_per_second) {
  return join_parts(status_parts(jobs, jobs_per_second));
}

std::string bar_line(const counts& jobs, std::optional<double> jobs_per_second, std::size_t width,
                     bar_style style) {
  // The bar's size depends on the width alone, or it would jitter with the numbers.
  const std::size_t cells = width < 40 ? 0 : std::min<std::size_t>(width / 4, 40);
  // Some terminals wrap as soon as the last column is written.
  const std::size_t room = std::max<std::size_t>(width, 1) - 1 - (cells > 0 ? cells + 1 : 0);
  std::vector<status_part> parts = status_parts(jobs, jobs_per_second);
  while (parts.size() > 1 && join_parts(parts).size() > room) {
    parts.erase(std::ranges::min_element(parts, {}, &status_part::importance));
  }
  const std::string text = join_parts(parts).substr(0, room);
  return cells > 0 ? draw_cells(jobs, static_cast<std::int64_t>(cells), style) + ' ' + text : text;
}

}  // namespace troupe::cli::progress
