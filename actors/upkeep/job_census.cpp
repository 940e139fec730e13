#include "actors/upkeep/job_census.hpp"

#include <fmt/format.h>

#include "runtime/system/text.hpp"

namespace troupe::actors::upkeep {

std::vector<std::string> job_census::list(const std::function<bool(std::uint8_t)>& meant) const {
  std::vector<std::string> lines;
  for (const auto& [serial, tally] : clusters_) {
    std::vector<std::pair<int, int>> runs;
    for (const auto& [proc, marks] : tally.jobs) {
      if (!meant(marks)) continue;
      if (runs.empty() || runs.back().second != proc - 1) runs.emplace_back(proc, proc);
      runs.back().second = proc;
    }
    if (runs.empty()) continue;
    std::string& line = lines.emplace_back();
    for (const auto& [first, last] : runs) {
      line +=
          fmt::format("{}{}.{}{}", line.empty() ? "" : ", ", tally.id > 0 ? std::to_string(tally.id) : "?",
                      first, last > first ? fmt::format("-{}", last) : "");
    }
    line += " of " + (tally.owner.empty() ? "an unknown owner" : one_line(tally.owner));
  }
  return lines;
}

}  // namespace troupe::actors::upkeep
