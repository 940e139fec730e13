#include <fmt/format.h>

#include "actors/simulation/checks.hpp"
#include "actors/simulation/workloads.hpp"

namespace troupe::actors::simulation {

namespace {

findings measure_queued(trial& run, std::int64_t jobs) {
  findings found;
  trial_pool pool(run.place, 1, 1, run.knobs);
  const footprint empty = pool.cost(part::server);
  const auto list = [&] {
    expect_count("jobs in q", lines_in(pool.run({"q", "-af", "ClusterId", "ProcId", "JobStatus"})), jobs);
  };
  found.add("submit",
            seconds_for([&] { pool.submit(jobs, 0, "log =\narguments = $(Process)\nrequirements = false"); }),
            "s");
  found.add("memory of the server", (pool.cost(part::server).memory_kib - empty.memory_kib) / 1024, "MiB");
  found.add("list", seconds_for(list), "s");
  found.add("CPU time of the server", pool.cost(part::server).cpu_seconds - empty.cpu_seconds, "s");
  pool.kill(part::server);
  found.add("restart", seconds_for([&] { pool.start(part::server); }), "s");
  list();
  return found;
}

findings measure_running(trial& run, std::int64_t nodes, std::int64_t jobs) {
  findings found;
  trial_pool pool(run.place, nodes, jobs, run.knobs);
  const std::pair<part, footprint> empty[] = {{part::server, pool.cost(part::server)},
                                              {part::manager, pool.cost(part::manager)}};
  const stopwatch watch;
  pool.submit(jobs, endless_seconds);
  await_running(pool, jobs);
  found.add("submit and start", watch.seconds(), "s");
  for (const auto& [which, before] : empty) {
    const footprint now = pool.cost(which);
    found.add(fmt::format("CPU time of the {}", to_string(which)), now.cpu_seconds - before.cpu_seconds, "s");
    found.add(fmt::format("memory of the {}", to_string(which)), (now.memory_kib - before.memory_kib) / 1024,
              "MiB");
  }
  check_running(pool, jobs);
  return found;
}

std::int64_t tenth_of(std::int64_t whole) {
  return (whole + 9) / 10;
}

void compare(findings& found, std::string_view state, std::int64_t jobs, const findings& small,
             const findings& large) {
  for (std::size_t at = 0; at < small.figures.size(); ++at) {
    const auto& [name, value, unit] = small.figures[at];
    const double grown = large.figures.at(at).value;
    found.add(fmt::format("{} {}: {}", tenth_of(jobs), state, name), value, unit);
    found.add(fmt::format("{} {}: {}", jobs, state, name), grown, unit);
    found.add(fmt::format("Growth, {}: {}", state, name), grown / value, "times");
  }
}

}  // namespace

void run_growth(trial& run) {
  const sizes& size = run.size;
  const findings few_queued = measure_queued(run, tenth_of(size.jobs));
  compare(run.found, "queued", size.jobs, few_queued, measure_queued(run, size.jobs));
  const findings few_running = measure_running(run, tenth_of(size.nodes), tenth_of(size.slots));
  compare(run.found, "running", size.slots, few_running, measure_running(run, size.nodes, size.slots));
}

}  // namespace troupe::actors::simulation
