#include "cli/bridge/slurm_client.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "runtime/system/error.hpp"
#include "runtime/system/program.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli::slurm {

namespace {

/// Far above the commands' own time-outs and retries.
constexpr std::chrono::minutes longest_command{5};

/// From the messages of a controller that is away or overloaded, and of a limit on queued jobs.
constexpr std::array<std::string_view, 14> passing_faults{"unable to contact",
                                                          "timed out",
                                                          "temporarily",
                                                          "zero bytes",
                                                          "connection",
                                                          "communication",
                                                          "authentication",
                                                          "munge",
                                                          "standby",
                                                          "try again",
                                                          "maxsubmit",
                                                          "grpsubmit",
                                                          "submissions disabled",
                                                          "partition not available"};

std::string output_of_command(const std::vector<std::string>& words, std::string_view input = "") {
  program_result result = run_program(words, input, longest_command);
  if (result.exit_code == 0) return std::move(result.output);
  if (!result.exit_code) throw bridge::unavailable(words.front() + " was killed, or gave no answer in time");
  const std::string said = one_line(trim(result.error).substr(0, 1000));
  const std::string cause =
      said.empty() ? fmt::format("{} exited with {}", words.front(), *result.exit_code) : said;
  const std::string lower = to_lower(said);
  if (std::ranges::any_of(passing_faults, [&](auto fault) { return lower.find(fault) != std::string::npos; }))
    throw bridge::unavailable(cause);
  throw input_error(cause);
}

bridge::remote_state::phase phase_of(std::string_view state) {
  constexpr std::array<std::string_view, 9> ends{"BOOT_FAIL",     "CANCELLED", "COMPLETED",
                                                 "DEADLINE",      "FAILED",    "NODE_FAIL",
                                                 "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"};
  constexpr std::array<std::string_view, 7> runs{"RUNNING",   "COMPLETING", "SUSPENDED", "STOPPED",
                                                 "SIGNALING", "STAGE_OUT",  "RESIZING"};
  using enum bridge::remote_state::phase;
  if (std::ranges::count(ends, state) > 0) return over;
  return std::ranges::count(runs, state) > 0 ? running : waiting;
}

}  // namespace

std::string submit(const std::vector<std::string>& options, std::string_view script) {
  std::vector<std::string> words{"sbatch", "--parsable"};
  words.insert(words.end(), options.begin(), options.end());
  // A site's plug-in may print lines of its own.
  for (const std::string& line : split_list(output_of_command(words, script), "\n")) {
    std::string id = line.substr(0, line.find(';'));
    if (to_integer(id)) return id;
  }
  throw input_error("sbatch has printed no job id");
}

std::vector<bridge::remote_state> list_jobs() {
  std::vector<bridge::remote_state> jobs;
  const std::string listing =
      output_of_command({"squeue", "--me", "--all", "--noheader", "--states=all", "--format=%i %T %B %j"});
  for (const std::string& line : split_list(listing, "\n")) {
    const std::vector<std::string> words = split_list(line, " ");
    if (words.size() == 4)
      jobs.push_back({words[3], phase_of(words[1]), words[0], words[1], words[2] == "n/a" ? "" : words[2]});
  }
  return jobs;
}

void cancel(const std::vector<std::string>& ids, bool pending_only) {
  if (ids.empty()) return;
  std::vector<std::string> words{"scancel", "--quiet"};
  if (pending_only) words.emplace_back("--state=PENDING");
  words.insert(words.end(), ids.begin(), ids.end());
  output_of_command(words);
}

std::string time_option(std::int64_t seconds) {
  return fmt::format("--time={}", (std::clamp<std::int64_t>(seconds, 1, 1'000'000'000) + 59) / 60);
}

}  // namespace troupe::cli::slurm
