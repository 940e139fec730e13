#include "cli/progress/display.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "runtime/system/text.hpp"

namespace troupe::cli::progress {

namespace {

constexpr std::string_view erase_to_end = "\x1b[K";

std::string first_variable_set(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* text = std::getenv(name); text != nullptr && *text != '\0') return text;
  }
  return {};
}

}  // namespace

display_choice display_choice::for_this_terminal() {
  const std::string locale = to_lower(first_variable_set({"LC_ALL", "LC_CTYPE", "LANG"}));
  display_choice choice;
  choice.redraws = ::isatty(STDERR_FILENO) != 0 && first_variable_set({"TERM"}) != "dumb";
  choice.style.color = choice.redraws && first_variable_set({"NO_COLOR"}).empty();
  choice.style.unicode = locale.ends_with("utf-8") || locale.ends_with("utf8");
  return choice;
}

void display::show(const counts& jobs, clock::time_point now) {
  using namespace std::chrono_literals;
  if (!choice_.shows_progress) return;
  pace_.observe(jobs.ended(), now);
  // A short run needs no line before its summary.
  if (!due_) due_ = choice_.redraws || choice_.interval ? now : now + line_gap_;
  if (now < *due_) return;
  if (choice_.redraws) {
    draw_bar(jobs);
    due_ = now + choice_.interval.value_or(100ms);
  } else if (std::exchange(last_line_, jobs) != jobs) {
    write(status_line(jobs, pace_.jobs_per_second()) + '\n');
    line_gap_ = std::min<clock::duration>(2 * line_gap_, 1min);
    due_ = now + choice_.interval.value_or(line_gap_);
  }
}

void display::say(std::string_view lines) {
  write(bar_.empty() ? std::string(lines) : fmt::format("\r{}{}{}", erase_to_end, lines, bar_));
}

void display::close(const counts& jobs, clock::time_point now) {
  if (!choice_.shows_progress || !choice_.redraws) return;
  pace_.observe(jobs.ended(), now);
  bar_.clear();  // An echoed ^C may stand behind it.
  draw_bar(jobs);
  write("\n");
  bar_.clear();
}

void display::draw_bar(const counts& jobs) {
  winsize size{};
  ::ioctl(::fileno(stream_), TIOCGWINSZ, &size);
  std::string line =
      bar_line(jobs, pace_.jobs_per_second(), size.ws_col > 0 ? size.ws_col : 80, choice_.style);
  if (line == bar_) return;
  bar_ = std::move(line);
  write(fmt::format("\r{}{}", bar_, erase_to_end));
}

void display::write(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream_);
  std::fflush(stream_);
}

}  // namespace troupe::cli::progress
