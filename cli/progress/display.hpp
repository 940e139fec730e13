#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cli/progress/bar.hpp"
#include "cli/progress/pace.hpp"

namespace troupe::cli::progress {

struct display_choice {
  bool shows_progress = true;
  /// A bar that is drawn over itself, and not plain lines.
  bool redraws = false;
  bar_style style;
  /// Between updates. By default a tenth of a second for the bar; plain lines grow rarer, to one a minute.
  std::optional<clock::duration> interval;

  /// What suits standard error, TERM, NO_COLOR and the locale.
  static display_choice for_this_terminal();
};

/// Progress and remarks, on a stream that is standard error outside tests.
class display {
public:
  display(std::FILE* stream, const display_choice& choice) : stream_(stream), choice_(choice) {}

  /// Call it as often as you like: it writes only when an update is due and says something new.
  void show(const counts& jobs, clock::time_point now);

  /// Whole lines, above the bar.
  void say(std::string_view lines);

  /// Leaves the bar with these counts, and the cursor on a new line.
  void close(const counts& jobs, clock::time_point now);

private:
  void draw_bar(const counts& jobs);
  void write(std::string_view text);

  std::FILE* stream_;
  display_choice choice_;
  pace pace_;
  std::optional<clock::time_point> due_;
  clock::duration line_gap_ = std::chrono::seconds(2);
  counts last_line_;
  /// What is on the cursor's line.
  std::string bar_;
};

}  // namespace troupe::cli::progress
