// The parts that run real processes on one node with every role.
#include <fmt/format.h>

#include <fstream>
#include <thread>

#include "actors/simulation/checks.hpp"
#include "actors/simulation/processes.hpp"
#include "runtime/process/process_tree.hpp"
#include "runtime/system/text.hpp"
#include "tests/bench/bench.hpp"
#include "tests/slurm/cluster.hpp"
#include "tests/system/pool.hpp"

namespace troupe::testing {

namespace {

using actors::simulation::expect_count;
using actors::simulation::lines_holding;
using actors::simulation::lines_in;

pool_options with_slots(std::int64_t slots) {
  return {.knobs = fmt::format("NUM_CPUS = {0}\nMEMORY = {0} * 1024\nDISK = {0} * 10000000", slots)};
}

std::string jobs_that_never_run(std::int64_t count) {
  return fmt::format("executable = /bin/true\narguments = $(Process)\nrequirements = false\nqueue {}", count);
}

/// Proportional memory, so that what processes share counts once. Jobs, which are all `sleep`, do not count.
double kib_of_family(pid_t pid) {
  if (trim(process::read_proc(fmt::format("{}/comm", pid))) == "sleep") return 0;
  std::ifstream rollup(fmt::format("/proc/{}/smaps_rollup", pid));
  std::string word;
  while (rollup >> word && word != "Pss:") continue;
  double kib = 0;
  rollup >> kib;
  for (const std::string& child : split_list(process::read_proc(fmt::format("{0}/task/{0}/children", pid))))
    kib += kib_of_family(std::stoi(child));
  return kib;
}

/// From before `condor_submit` starts until `condor_wait` has read the last job's end in the log.
double seconds_for_jobs(const pool& site, std::int64_t jobs) {
  static int batches = 0;
  const std::string log = fmt::format("batch{}.log", ++batches);
  site.write("batch.sub", fmt::format("executable = /bin/true\nlog = {}\nqueue {}\n", log, jobs));
  const double taken =
      seconds_for([&] { site.output("condor_submit -terse batch.sub && condor_wait " + log); });
  expect_count("jobs in the log", lines_holding(site / log, "Normal termination (return value 0)"), jobs);
  const std::string recorded = site.output(
      fmt::format(R"(condor_history -const 'UserLog == "{}" && ExitCode == 0' -af ProcId | sort -u)",
                  (site / log).native()));
  expect_count("jobs in history", lines_in(recorded), jobs);
  return taken;
}

}  // namespace

void bench_short_jobs(const bench_sizes& size, results& found) {
  fmt::print("{} jobs on {} slots\n", size.jobs, size.slots);
  const pool site(with_slots(size.slots));
  std::optional<slurm_cluster> slurm;
  // Slurm fills its slots once a second, so with as few as Troupe has it would mostly wait.
  if (slurm_cluster::is_installed()) slurm.emplace(16 * size.slots);
  if (!slurm) fmt::print("Without Slurm: install slurmctld, slurmd, slurm-client and munge\n");
  for (std::int64_t round = 0; round < size.rounds; ++round) {
    const double bare = seconds_for(
        [&] { site.output(fmt::format("seq {} | xargs -n1 -P{} /bin/true", size.jobs, size.slots)); });
    const double pooled = seconds_for_jobs(site, size.jobs);
    found.add("All jobs through xargs, ms", 1e3 * bare);
    found.add("All jobs through Troupe, ms", 1e3 * pooled);
    found.add("Troupe / xargs", pooled / bare);
    for (int repeat = 0; repeat < 5; ++repeat)
      found.add("One job from submit to finish, ms", 1e3 * seconds_for_jobs(site, 1));
    if (!slurm) continue;
    const double peer = seconds_for([&] { slurm->run_jobs(size.jobs); });
    found.add("All jobs through Slurm, ms", 1e3 * peer);
    found.add("Slurm / Troupe", peer / pooled);
    found.add("One job through Slurm, ms", 1e3 * seconds_for([&] { slurm->run_jobs(1); }));
  }
}

void bench_backlog(const bench_sizes& size, results& found) {
  const std::int64_t jobs = size.scaled(100'000);
  fmt::print("{} idle jobs\n", jobs);
  for (std::int64_t round = 0; round < size.rounds; ++round) {
    pool site;
    const auto list = [&] {
      expect_count("jobs listed", lines_in(site.output("condor_q -af ClusterId ProcId JobStatus")), jobs);
    };
    const double empty = kib_of_family(site.node().pid());
    found.add("Submit them, ms", 1e3 * seconds_for([&] { site.submit(jobs_that_never_run(jobs)); }));
    found.add("Memory for an idle job, KiB",
              (kib_of_family(site.node().pid()) - empty) / static_cast<double>(jobs));
    found.add("List them, ms", 1e3 * seconds_for(list));
    site.kill_family();
    found.add("Restart after a crash, until q answers, ms", 1e3 * seconds_for([&] {
                                                              site.start_node();
                                                              site.output("condor_q -limit 1 -af ProcId");
                                                            }));
    list();
  }
}

void bench_removal(const bench_sizes& size, results& found) {
  const std::int64_t jobs = size.scaled(20'000);
  fmt::print("{} idle jobs\n", jobs);
  for (std::int64_t round = 0; round < size.rounds; ++round) {
    pool site;
    site.submit(jobs_that_never_run(jobs));
    found.add(
        "Remove them until purged, ms",
        1e3 * seconds_for([&] {
          site.output(R"sh(condor_rm -all && while [ -n "$(condor_q -limit 1 -af ProcId)" ]; do :; done)sh");
        }));
    expect_count("jobs in history", lines_in(site.output("condor_history -af ProcId")), jobs);
  }
}

void bench_running_memory(const bench_sizes& size, results& found) {
  const std::int64_t jobs = size.scaled(400);
  fmt::print("{} running jobs\n", jobs);
  for (std::int64_t round = 0; round < size.rounds; ++round) {
    pool site(with_slots(jobs));
    const double empty = kib_of_family(site.node().pid());
    site.submit(fmt::format("executable = /bin/sleep\narguments = 3600\nlog = log\nqueue {}", jobs));
    for (std::int64_t job = 0; job < jobs; ++job) site.await("started");
    found.add("Memory for a running job, both sides, KiB",
              (kib_of_family(site.node().pid()) - empty) / static_cast<double>(jobs));
  }
}

void bench_rest(const bench_sizes& size, results& found) {
  const std::chrono::seconds time(size.duration > 0 ? size.duration : 60);
  fmt::print("A node with every role, for {} s after its only job\n", time.count());
  const pool site;
  seconds_for_jobs(site, 1);
  const pid_t node = site.node().pid();
  const double before = actors::simulation::footprint_of(node).cpu_seconds;
  const double passed = seconds_for([&] { std::this_thread::sleep_for(time); });
  found.add("CPU, % of a core", 100 * (actors::simulation::footprint_of(node).cpu_seconds - before) / passed);
  seconds_for_jobs(site, 1);
}

}  // namespace troupe::testing
