// What a job costs, beside running the same programs bare. docs/performance.md gives the method.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "runtime/system/platform.hpp"
#include "runtime/system/text.hpp"
#include "tests/system/pool.hpp"

namespace troupe::testing {

namespace {

using sizes = std::map<std::string, std::int64_t>;

sizes read_flags(const std::vector<std::string>& words) {
  sizes chosen{{"--jobs", 2000}, {"--slots", 16}, {"--rounds", 5}};
  for (std::size_t at = 0; at < words.size(); at += 2) {
    const auto value = at + 1 < words.size() ? to_integer(words[at + 1]) : std::nullopt;
    if (!chosen.contains(words[at]) || value.value_or(0) < 1)
      throw input_error("the flags are --jobs N, --slots N and --rounds N, each at least 1");
    chosen[words[at]] = *value;
  }
  return chosen;
}

double milliseconds_for(const pool& site, const std::string& line) {
  const auto began = std::chrono::steady_clock::now();
  site.output(line);
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began).count();
}

/// From before `condor_submit` starts until `condor_wait` has read the last job's end in the log.
double milliseconds_for_jobs(const pool& site, std::int64_t jobs) {
  static int batches = 0;
  const std::string log = fmt::format("batch{}.log", ++batches);
  site.write("batch.sub", fmt::format("executable = /bin/true\nlog = {}\nqueue {}\n", log, jobs));
  const double taken = milliseconds_for(site, "condor_submit -terse batch.sub && condor_wait " + log);

  const auto logged = site.output("grep -c 'Normal termination (return value 0)' " + log);
  const auto recorded = site.output(
      fmt::format(R"(condor_history -const 'UserLog == "{}" && ExitCode == 0' -af ProcId | sort -u | wc -l)",
                  (site / log).native()));
  if (to_integer(trim(logged)) != jobs || to_integer(trim(recorded)) != jobs) {
    throw std::runtime_error(
        fmt::format("of {} jobs, the log has {} and history {}", jobs, trim(logged), trim(recorded)));
  }
  return taken;
}

void report(std::string_view what, std::vector<double> figures) {
  std::ranges::sort(figures);
  const double median = (figures[(figures.size() - 1) / 2] + figures[figures.size() / 2]) / 2;
  fmt::print("{:<36}{:>10.2f}{:>10.2f}{:>10.2f}\n", what, median, figures.front(), figures.back());
}

void measure(const sizes& chosen) {
  const std::int64_t jobs = chosen.at("--jobs");
  const std::int64_t slots = chosen.at("--slots");
  const pool site(
      {.knobs = fmt::format("NUM_CPUS = {0}\nMEMORY = {0} * 1024\nDISK = {0} * 10000000", slots)});
  fmt::print("{} jobs on {} slots and {} CPUs, with the store on {}\n", jobs, slots, detected_cpus(),
             site.output("df --output=fstype . | tail -n 1"));

  std::vector<double> bare, pooled, ratios, single;
  for (std::int64_t round = 0; round < chosen.at("--rounds"); ++round) {
    bare.push_back(milliseconds_for(site, fmt::format("seq {} | xargs -n1 -P{} /bin/true", jobs, slots)));
    pooled.push_back(milliseconds_for_jobs(site, jobs));
    ratios.push_back(pooled.back() / bare.back());
    for (int repeat = 0; repeat < 5; ++repeat) single.push_back(milliseconds_for_jobs(site, 1));
  }
  fmt::print("{:<36}{:>10}{:>10}{:>10}\n", "", "median", "least", "most");
  report("All jobs through xargs, ms", bare);
  report("All jobs through Troupe, ms", pooled);
  report("Troupe / xargs", ratios);
  report("One job from submit to finish, ms", single);
}

}  // namespace

}  // namespace troupe::testing

int main(int argc, char** argv) {
  try {
    troupe::testing::measure(troupe::testing::read_flags({argv + 1, argv + argc}));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ERROR: %s\n", error.what());
    return 1;
  }
}
