// Starts beside a burst of endings, and short jobs through glideins. docs/bridge.md and docs/glideins.md give
// the methods.
#include <fmt/format.h>

#include <algorithm>

#include "runtime/system/error.hpp"
#include "runtime/system/platform.hpp"
#include "runtime/system/text.hpp"
#include "tests/bench/harness/harness.hpp"
#include "tests/slurm/cluster.hpp"
#include "tests/system/pool.hpp"

namespace troupe::testing {

namespace {

/// Slurm refills its slots once a second, so it needs many to show its best.
constexpr std::int64_t slurm_cpus = 256;
constexpr const char* to_slurm = "universe = grid\ngrid_resource = batch slurm\n";

void print_figure(std::string_view what, double figure) {
  fmt::print("{:<64}{:>10.2f}\n", what, figure);
}

pool_options beside(const slurm_cluster& slurm) {
  return {.knobs =
              "DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD\nGRIDMANAGER_JOB_PROBE_INTERVAL = 1\n"
              "BRIDGE_ENVIRONMENT = PATH " +
              slurm.variable()};
}

void await_successes(pool& site, std::int64_t count) {
  for (; count > 0; --count) {
    if (const job_event end = site.await_end(); end.exit_code != 0)
      throw std::runtime_error(fmt::format("job {} was {}: {}", end.job, end.event, end.reason));
  }
}

std::int64_t jobs_where(const pool& site, const std::string& constraint) {
  const net::response answer =
      site.request({.path = "/v1/jobs", .query = {{"constraint", constraint}, {"projection", "ProcId"}}});
  return std::ranges::count(answer.body, '{') - 1;
}

/// From the submission until Slurm has accepted each job. They stay pending there, and so cost no CPU.
double time_starts(pool& site, slurm_cluster& slurm, std::int64_t count) {
  return seconds_of([&] {
    const std::string first = site.submit(
        fmt::format("{}executable = /bin/true\nbatch_extra_submit_args = --hold\nqueue {}", to_slurm, count));
    const std::string accepted =
        fmt::format("ClusterId == {} && isString(GridJobId)", first.substr(0, first.find('.')));
    slurm.await("the starts", [&] { return jobs_where(site, accepted) == count; });
  });
}

void measure_burst(std::int64_t endings, std::int64_t starts) {
  slurm_cluster slurm(slurm_cpus);
  pool site(beside(slurm));
  const double quiet = time_starts(site, slurm, starts);

  // They all end while the node is away, so that it meets their endings at once. Each returns 1 MiB.
  site.submit(
      fmt::format(
          "{}+Burst = true\nshould_transfer_files = YES\nbatch_extra_submit_args = --hold --comment=burst\n"
          "arguments = $(Process)\nqueue {}",
          to_slurm, endings),
      "head -c 1048576 /dev/zero > result.$1");
  slurm.await("the burst's starts",
              [&] { return jobs_where(site, "Burst && isString(GridJobId)") == endings; });
  site.stop_node();
  slurm.output("scontrol release $(squeue -h -o '%i %k' | sed -n 's/ burst$//p' | paste -sd,)");
  slurm.await("the burst", [&] { return slurm.ended() == endings; });
  site.start_node();

  double busy = 0;
  std::int64_t left = 0;
  const double draining = seconds_of([&] {
    busy = time_starts(site, slurm, starts);
    left = jobs_where(site, "Burst");
    await_successes(site, endings);
  });
  print_figure(fmt::format("{} starts, with nothing else to do, s", starts), quiet);
  print_figure(fmt::format("{} starts behind {} endings, s", starts, endings), busy);
  print_figure("Behind / alone", busy / quiet);
  print_figure("Endings still under way when the last start was done", static_cast<double>(left));
  print_figure("All the endings, s", draining);
}

void measure_glideins(std::int64_t jobs) {
  slurm_cluster slurm(slurm_cpus);
  const double straight = seconds_of([&] { slurm.run_jobs(jobs); });
  pool site(beside(slurm));
  std::optional<child_process> factory;
  const double glided = seconds_of([&] {
    site.submit(fmt::format("executable = /bin/true\nqueue {}", jobs));
    factory.emplace(site.command(
        fmt::format("exec env {} troupe glidein --max 2 --cpus 8 --idle 2 --interval 1 --exit-when-idle",
                    slurm.variable())));
    await_successes(site, jobs);
  });
  if (const outcome told = factory->finish(); told.status != 0) throw std::runtime_error(told.err);
  print_figure(fmt::format("{} short jobs as a Slurm array, on {} CPUs, s", jobs, slurm_cpus), straight);
  print_figure("The same through 2 glideins of 8 CPUs, with their arrival, s", glided);
  print_figure("Slurm / glideins", straight / glided);
}

}  // namespace

void run_benchmark(const std::vector<std::string>& words) {
  const std::int64_t jobs = words.empty() ? 2000 : to_integer(words[0]).value_or(0);
  if (words.size() > 1 || jobs < 1 || jobs > 8000)
    throw input_error("usage: bridge_bench [JOBS], with 8000 at most");
  if (!slurm_cluster::is_installed()) return fmt::print("Skipped: Slurm is not installed\n");
  fmt::print("The bridge and glideins, on {} real CPUs\n", detected_cpus());
  measure_burst((jobs + 9) / 10, (jobs + 99) / 100);
  measure_glideins(jobs);
}

}  // namespace troupe::testing
