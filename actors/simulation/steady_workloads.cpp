// The workloads that hold a pool in one state for a while.

#include <fmt/format.h>

#include "actors/simulation/checks.hpp"
#include "actors/simulation/window.hpp"
#include "actors/simulation/workloads.hpp"

namespace troupe::actors::simulation {

namespace {

constexpr std::chrono::milliseconds step{50};
/// Seconds from the end of one poll by `q` and `status` to the next.
constexpr double polling_pause = 10;

double mib_on_disk(const std::filesystem::path& folder) {
  double bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    std::error_code no_file;
    const std::uintmax_t size = entry.file_size(no_file);
    if (!no_file) bytes += static_cast<double>(size);
  }
  return bytes / (1 << 20);
}

}  // namespace

void run_running(trial& run) {
  const std::int64_t jobs = run.size.slots;
  trial_pool pool(run.place, run.size.nodes, jobs, run.knobs);
  const footprint server = pool.cost(part::server);
  const footprint manager = pool.cost(part::manager);
  window start(pool, run.found);
  pool.submit(jobs, endless_seconds);
  await_running(pool, jobs);
  run.found.add("Running jobs", jobs);
  run.found.add("From the submission until all run", start.seconds(), "s");
  for (const part each : all_parts)
    run.found.add(fmt::format("CPU time of the {} for that", to_string(each)), start.cpu_seconds(each), "s");

  window steady(pool, run.found);
  std::vector<double> q_seconds;
  std::vector<double> status_seconds;
  for (double next_poll = 0; steady.seconds() < static_cast<double>(run.size.duration) || q_seconds.empty();
       pool.pause(step)) {
    steady.sample();
    if (steady.seconds() < next_poll) continue;
    q_seconds.push_back(seconds_for([&] { pool.run({"q"}); }));
    status_seconds.push_back(seconds_for(
        [&] { expect_count("slots in status", std::min(lines_in(pool.run({"status"})), jobs), jobs); }));
    next_poll = steady.seconds() + polling_pause;
  }
  run.found.add("Polls by q and by status", q_seconds.size());
  run.found.add("q, median", percentile(q_seconds, 0.5), "s");
  run.found.add("status, median", percentile(status_seconds, 0.5), "s");
  steady.close();
  const auto for_each_job = [&](part which, const footprint& empty) {
    return (steady.most_memory_kib(which) - empty.memory_kib) / static_cast<double>(jobs);
  };
  run.found.add("Submit-side memory for a running job", for_each_job(part::server, server), "KiB");
  run.found.add("Manager's memory for a slot", for_each_job(part::manager, manager), "KiB");
  check_running(pool, jobs);
}

void run_fed(trial& run) {
  const sizes& size = run.size;
  trial_pool pool(run.place, size.nodes, size.slots, run.knobs);
  const auto feed = [&] {
    const queue_counts queued = pool.queue();
    if (queued.idle <= size.jobs / 2) pool.submit(size.jobs - queued.idle, size.job_seconds);
  };
  pool.await("the first job of every slot", [&] {
    feed();
    return pool.fleet().started >= size.slots;
  });

  // The server counts a job out only once that is on disk.
  const std::int64_t before = pool.submitted() - pool.queue().total;
  const std::int64_t busy_before = pool.fleet().busy_microseconds;
  window steady(pool, run.found);
  for (; steady.seconds() < static_cast<double>(size.duration); pool.pause(step)) {
    steady.sample();
    feed();
  }
  const std::int64_t after = pool.submitted() - pool.queue().total;
  const auto completed = static_cast<double>(after - before);
  const auto busy_seconds = static_cast<double>(pool.fleet().busy_microseconds - busy_before) / 1e6;
  run.found.add("Completions", completed);
  run.found.add("Completions a second", completed / steady.seconds());
  if (size.job_seconds > 0)
    run.found.add("Slots busy", 100 * busy_seconds / steady.seconds() / static_cast<double>(size.slots), "%");
  for (const part each : all_parts)
    run.found.add(fmt::format("CPU time of the {} for a job", to_string(each)),
                  1e6 * steady.cpu_seconds(each) / completed, "us");
  steady.close();
  run.found.add("The server's folder", mib_on_disk(pool.folder(part::server)), "MiB");
  check_history(pool, after);
}

}  // namespace troupe::actors::simulation
