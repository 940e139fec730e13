#include "cli/progress/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <filesystem>

#include "cli/bridge/program.hpp"
#include "cli/output/terminal.hpp"

namespace troupe::cli::progress {

namespace {

std::string quoted_if_needed(const std::string& word) {
  const bool is_plain =
      !word.empty() && word.find_first_of(" \t\n\"'\\$`&|;<>()[]{}*?!#~") == std::string::npos;
  return is_plain ? word : shell_word(word);
}

}  // namespace

std::string jobs_text(std::int64_t count) {
  return fmt::format("{} job{}", count, count == 1 ? "" : "s");
}

std::string ids_text(std::vector<job_id> ids) {
  constexpr std::size_t most_ranges = 8;
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  std::vector<std::string> ranges;
  auto first = ids.begin();
  while (first != ids.end() && ranges.size() < most_ranges) {
    auto last = first;
    while (last + 1 != ids.end() && last[1] == job_id{last->cluster, last->proc + 1}) ++last;
    ranges.push_back(to_string(*first) + (last == first ? "" : fmt::format("-{}", last->proc)));
    first = last + 1;
  }
  return fmt::format("{}{}", fmt::join(ranges, ", "),
                     first == ids.end() ? "" : fmt::format(" and {} more", ids.end() - first));
}

std::string span_text(std::chrono::duration<double> span) {
  if (span.count() < 9.95) return fmt::format("{:.1f}s", span.count());
  const auto seconds = std::llround(span.count());
  if (seconds < 60) return fmt::format("{}s", seconds);
  if (seconds < 3600) return fmt::format("{}m{:02}s", seconds / 60, seconds % 60);
  if (seconds < 86400) return fmt::format("{}h{:02}m", seconds / 3600, seconds / 60 % 60);
  return fmt::format("{}d{:02}h", seconds / 86400, seconds / 3600 % 24);
}

std::string size_text(double kib) {
  constexpr std::array units{"KB", "MB", "GB", "TB"};
  std::size_t unit = 0;
  for (; kib >= 1024 && unit + 1 < units.size(); ++unit) kib /= 1024;
  return fmt::format("{:g} {}", std::round(kib * 100) / 100, units[unit]);
}

std::string excerpt(std::string_view text, std::size_t most) {
  const std::string line = printable(text);
  return character_count(line) <= most ? line : std::string(first_characters(line, most - 3)) + "...";
}

std::string path_text(std::string_view path) {
  std::error_code folder_is_gone;
  const auto whole = std::filesystem::path(path).lexically_normal();
  const auto below = whole.lexically_relative(std::filesystem::current_path(folder_is_gone));
  return printable((below.empty() || *below.begin() == ".." ? whole : below).native());
}

std::string command_text(std::string_view command, const std::vector<std::string>& words) {
  std::string program = program_invocation_name;
  if (std::string_view(program_invocation_short_name).starts_with("condor_")) {
    program = std::filesystem::read_symlink("/proc/self/exe");
  }
  if (program.starts_with('/')) {
    program = path_text(program);
    if (program.find('/') == std::string::npos) program.insert(0, "./");
  }
  std::string line = fmt::format("{} {}", quoted_if_needed(program), command);
  for (const std::string& word : words) line += ' ' + quoted_if_needed(word);
  return line;
}

}  // namespace troupe::cli::progress
