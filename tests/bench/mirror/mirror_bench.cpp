// What the mirror adds to `condor_rm -all`, and how soon it catches up. docs/mirror.md gives the method.
#include <fmt/format.h>

#include <algorithm>

#include "runtime/system/platform.hpp"
#include "runtime/system/text.hpp"
#include "tests/bench/harness/harness.hpp"
#include "tests/mirror/postgres/server.hpp"
#include "tests/system/pool.hpp"

namespace troupe::testing {

namespace {

struct round_times {
  double alone = 0;
  double mirrored = 0;
  double catching_up = 0;
  double copying = 0;
};

void submit_idle(pool& site, std::int64_t jobs) {
  site.submit(fmt::format("executable = /bin/true\nrequirements = false\nqueue {}", jobs));
}

double time_removal(const pool& site) {
  return milliseconds_of([&] { site.output("condor_rm -all"); });
}

/// Both pools are filled before either is timed, so that each has had as long to come to rest.
round_times measure_round(std::int64_t jobs, bool alone_first) {
  test_database database;
  pool alone;
  pool mirrored({.knobs = database.knob()});
  submit_idle(alone, jobs);
  submit_idle(mirrored, jobs);
  database.await_counts(jobs, 0);
  database.ask("CHECKPOINT");

  round_times times;
  if (alone_first) times.alone = time_removal(alone);
  times.mirrored = time_removal(mirrored);
  // Counting rows after each page would slow the mirror down.
  times.catching_up = milliseconds_of([&] {
    database.await(fmt::format("SELECT seq >= {} AND next_history > {} FROM mirrors", 2 * jobs, jobs), "t");
  });
  database.await_counts(0, jobs);

  const std::string lines = database.copy_out("history");
  database.ask("CREATE TABLE plain (LIKE history)");
  database.ask("CHECKPOINT");
  if (!alone_first) times.alone = time_removal(alone);
  times.copying = milliseconds_of([&] { database.copy_in("plain", lines); });
  return times;
}

void report_row(std::string_view what, const std::vector<round_times>& rounds,
                const std::function<double(const round_times&)>& figure) {
  std::vector<double> figures(rounds.size());
  std::ranges::transform(rounds, figures.begin(), figure);
  std::ranges::sort(figures);
  const double median = median_of(figures);
  fmt::print("{:<40}{:>10.2f}{:>10.2f}{:>10.2f}\n", what, median, figures.front(), figures.back());
}

}  // namespace

void run_benchmark(const std::vector<std::string>& words) {
  const std::int64_t jobs = words.empty() ? 20'000 : to_integer(words[0]).value_or(0);
  const std::int64_t count = words.size() < 2 ? 6 : to_integer(words[1]).value_or(0);
  if (words.size() > 2 || jobs < 1 || count < 1) throw input_error("usage: mirror_bench [JOBS [ROUNDS]]");
  std::vector<round_times> rounds(static_cast<std::size_t>(count));
  for (std::size_t at = 0; at < rounds.size(); ++at) rounds[at] = measure_round(jobs, at % 2 == 0);

  fmt::print("{:<40}{:>10}{:>10}{:>10}\n", fmt::format("{} idle jobs, {} CPUs", jobs, detected_cpus()),
             "median", "least", "most");
  report_row("condor_rm -all without the mirror, ms", rounds, &round_times::alone);
  report_row("condor_rm -all with the mirror, ms", rounds, &round_times::mirrored);
  report_row("With / without", rounds, [](const round_times& each) { return each.mirrored / each.alone; });
  report_row("Catching up, ms", rounds, &round_times::catching_up);
  report_row("A plain COPY of the same rows, ms", rounds, &round_times::copying);
  report_row("Catching up / COPY", rounds,
             [](const round_times& each) { return each.catching_up / each.copying; });
}

}  // namespace troupe::testing
