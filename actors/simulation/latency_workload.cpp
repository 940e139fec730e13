#include <fmt/format.h>

#include <future>

#include "actors/simulation/checks.hpp"
#include "actors/simulation/window.hpp"
#include "actors/simulation/workloads.hpp"

namespace troupe::actors::simulation {

namespace {

/// Edits one job again and again, in turn by `troupe qedit` and by the bare request. Each edit is synced.
class prober {
public:
  prober(const trial_pool& pool, std::string job, findings& found)
      : pool_(pool), job_(std::move(job)), found_(found) {}

  /// The first phase is the one that the others are compared with.
  void during(std::string_view phase, const std::function<void()>& work) {
    std::vector<double> commands;
    std::vector<double> requests;
    auto working = std::async(std::launch::async, [&] { return seconds_for(work); });
    do {
      commands.push_back(seconds_for([&] { pool_.run({"qedit", job_, "Probe", std::to_string(++edits_)}); }));
      requests.push_back(seconds_for([&] {
        pool_.ask(part::server, {.method = "PATCH",
                                 .path = "/v1/jobs/" + job_,
                                 .body = fmt::format(R"({{"attributes": {{"Probe": {}}}}})", ++edits_)});
      }));
    } while (working.wait_for(std::chrono::milliseconds(2)) != std::future_status::ready);
    found_.add(fmt::format("{}: took", phase), working.get(), "s");
    found_.add(fmt::format("{}: probes of each kind", phase), commands.size());
    report(fmt::format("{}: qedit", phase), commands, command_at_rest_);
    report(fmt::format("{}: its request alone", phase), requests, request_at_rest_);
  }

  void check() const {
    expect_count("the last edit", to_integer(trim(pool_.run({"q", job_, "-af", "Probe"}))).value_or(0),
                 edits_);
  }

private:
  void report(const std::string& what, const std::vector<double>& seconds, std::optional<double>& at_rest) {
    const double slow = percentile(seconds, 0.99);
    found_.add(what + ", 99th percentile", 1e3 * slow, "ms");
    found_.add(what + ", longest", 1e3 * percentile(seconds, 1), "ms");
    if (at_rest) found_.add(what + ", against rest", slow / *at_rest, "times");
    if (!at_rest) at_rest = slow;
  }

  const trial_pool& pool_;
  std::string job_;
  findings& found_;
  std::int64_t edits_ = 0;
  std::optional<double> command_at_rest_;
  std::optional<double> request_at_rest_;
};

}  // namespace

void run_latency(trial& run) {
  const sizes& size = run.size;
  trial_pool pool(run.place, size.nodes, size.slots, run.knobs);
  prober probe(pool, pool.submit(1, 0, "log =\nrequirements = false") + ".0", run.found);
  const std::string distinct = pool.submit(
      size.slots, endless_seconds,
      "hold = true\nrequirements = TARGET.Disk > $(Process) && TARGET.Memory > 1\nrank = TARGET.Memory");
  window whole(pool, run.found);
  probe.during("Rest", [&] {
    while (whole.seconds() < static_cast<double>(size.duration)) pool.pause(std::chrono::milliseconds(100));
  });
  std::string large;
  probe.during("Submission",
               [&] { large = pool.submit(size.jobs, 0, "arguments = $(Process)\nrequirements = false"); });
  whole.sample();
  probe.during("Listing", [&] {
    expect_count("jobs in q", lines_in(pool.run({"q", large, "-af", "ClusterId", "ProcId", "JobStatus"})),
                 size.jobs);
  });
  probe.during("Removal", [&] {
    pool.run({"rm", large});
    pool.await("the removal", [&] { return pool.queue().total == size.slots + 1; });
  });
  whole.sample();
  probe.during("Cycle", [&] {
    pool.run({"release", distinct});
    await_running(pool, size.slots);
  });
  whole.close();
  probe.check();
  check_running(pool, size.slots);
  expect_count("jobs in history", lines_in(pool.run({"history", "-af", "ProcId"})), size.jobs);
}

}  // namespace troupe::actors::simulation
