#include "actors/simulation/checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

namespace troupe::actors::simulation {

namespace {

/// The log's writer may be a little behind the queue.
void expect_logged(const trial_pool& pool, std::string_view event, std::int64_t wanted) {
  std::int64_t found = lines_holding(pool.event_log(), event);
  for (int quiet_rounds = 0; found < wanted && quiet_rounds < 100;) {
    pool.pause(std::chrono::milliseconds(300));
    const std::int64_t before = std::exchange(found, lines_holding(pool.event_log(), event));
    quiet_rounds = found == before ? quiet_rounds + 1 : 0;
  }
  expect_count(fmt::format("'{}' in the event log", event), found, wanted);
}

}  // namespace

void expect_count(std::string_view what, std::int64_t found, std::int64_t wanted) {
  if (found != wanted)
    throw std::runtime_error(fmt::format("the work was not done: {}: {}, not {}", what, found, wanted));
}

std::int64_t lines_in(std::string_view text) {
  return std::ranges::count(text, '\n');
}

std::int64_t lines_holding(const std::filesystem::path& file, std::string_view text) {
  std::ifstream lines(file);
  std::int64_t found = 0;
  for (std::string line; std::getline(lines, line);) found += line.find(text) == std::string::npos ? 0 : 1;
  return found;
}

void await_running(const trial_pool& pool, std::int64_t jobs) {
  pool.await("the jobs to start",
             [&] { return pool.fleet().running == jobs && pool.queue().running == jobs; });
}

void check_running(const trial_pool& pool, std::int64_t jobs, int runs_of_each) {
  expect_count("jobs started on the nodes", pool.fleet().started, jobs * runs_of_each);
  expect_count("jobs running on the nodes", pool.fleet().running, jobs);
  expect_logged(pool, "Job executing on host", jobs * runs_of_each);
  expect_count("running jobs in q",
               lines_in(pool.run({"q", "-constraint", "JobStatus == 2", "-af", "ProcId"})), jobs);
  expect_count("claimed slots in status", pool.machines(R"(State == "Claimed")"), jobs);
}

void check_history(const trial_pool& pool, std::int64_t completed) {
  if (pool.queue().total > 0) pool.run({"rm", "-all"});
  pool.await("an empty queue", [&] { return pool.queue().total == 0; });
  std::vector<std::string> records =
      split_list(pool.run({"history", "-af", "ClusterId", "ProcId", "JobStatus", "ExitCode"}), "\n");
  const std::int64_t succeeded =
      std::ranges::count_if(records, [](const std::string& record) { return record.ends_with(" 4 0"); });
  expect_count("records in history", std::ssize(records), pool.submitted());
  for (std::string& record : records) record.resize(record.find(' ', record.find(' ') + 1));
  std::ranges::sort(records);
  expect_count("jobs twice in history", std::ssize(std::ranges::unique(records)), 0);
  expect_count("counted completions in history", std::min(succeeded, completed), completed);
  expect_count("completions that the nodes saw", std::min<std::int64_t>(pool.fleet().finished, succeeded),
               succeeded);
  expect_logged(pool, "Normal termination (return value 0)", succeeded);
}

}  // namespace troupe::actors::simulation
