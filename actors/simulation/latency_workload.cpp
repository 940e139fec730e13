#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "actors/simulation/checks.hpp"
#include "actors/simulation/window.hpp"
#include "actors/simulation/workloads.hpp"

namespace troupe::actors::simulation {

namespace {

/// The large commands are over in a moment, so they are repeated to give a percentile enough probes.
constexpr int latency_rounds = 5;

/// Edits one job again and again, in turn by `troupe qedit` and by the bare request. Each edit is synced.
class prober {
public:
  prober(const trial_pool& pool, std::string job) : pool_(pool), job_(std::move(job)) {}

  /// The first phase is the one that the others are compared with.
  void during(std::string_view name, const std::function<void()>& work) {
    auto seen = std::ranges::find(phases_, name, &phase::name);
    if (seen == phases_.end()) seen = phases_.insert(seen, {name});
    auto working = std::async(std::launch::async, [&] { return seconds_for(work); });
    do {
      seen->commands.push_back(seconds_for([&] {
        pool_.run({"qedit", job_, "Probe", std::to_string(++edits_)});
      }));
      seen->requests.push_back(seconds_for([&] {
        pool_.ask(part::server, {.method = "PATCH",
                                 .path = "/v1/jobs/" + job_,
                                 .body = fmt::format(R"({{"attributes": {{"Probe": {}}}}})", ++edits_)});
      }));
    } while (working.wait_for(std::chrono::milliseconds(2)) != std::future_status::ready);
    seen->lengths.push_back(working.get());
  }

  void report(findings& found) const {
    for (const phase& each : phases_) {
      found.add(fmt::format("{}: took", each.name), percentile(each.lengths, 0.5), "s");
      found.add(fmt::format("{}: probes of each kind", each.name), each.commands.size());
      for (const auto& [kind, times] :
           {std::pair("qedit", &phase::commands), std::pair("its request alone", &phase::requests)}) {
        const std::string what = fmt::format("{}: {}", each.name, kind);
        const double slow = percentile(each.*times, 0.99);
        found.add(what + ", 99th percentile", 1e3 * slow, "ms");
        found.add(what + ", longest", 1e3 * percentile(each.*times, 1), "ms");
        if (&each != &phases_.front())
          found.add(what + ", against rest", slow / percentile(phases_.front().*times, 0.99), "times");
      }
    }
  }

  void check() const {
    expect_count("the last edit", to_integer(trim(pool_.run({"q", job_, "-af", "Probe"}))).value_or(0),
                 edits_);
  }

private:
  /// In seconds.
  struct phase {
    std::string_view name;
    std::vector<double> lengths = {};
    std::vector<double> commands = {};
    std::vector<double> requests = {};
  };

  const trial_pool& pool_;
  std::string job_;
  std::int64_t edits_ = 0;
  std::vector<phase> phases_;
};

}  // namespace

void run_latency(trial& run) {
  const sizes& size = run.size;
  trial_pool pool(run.place, size.nodes, size.slots, "PERIODIC_EXPR_INTERVAL = 1\n" + run.knobs);
  // These stand for other machines, which would take no CPU from a command on the submit node.
  pool.demote(part::fleet);
  pool.demote(part::manager);
  prober probe(pool, pool.submit(1, 0, "log =\nrequirements = false") + ".0");
  const std::string distinct = pool.submit(
      size.slots, endless_seconds,
      "hold = true\nrequirements = TARGET.Disk > $(Process) && TARGET.Memory > 1\nrank = TARGET.Memory");
  window whole(pool, run.found);
  const auto wait = [&] {
    const stopwatch watch;
    while (watch.seconds() * latency_rounds < static_cast<double>(size.duration))
      pool.pause(std::chrono::milliseconds(50));
  };
  const auto remove = [&](const std::string& cluster) {
    pool.run({"rm", cluster});
    pool.await("the removal", [&] { return pool.queue().total == size.slots + 1; });
  };
  const std::string waiting = "arguments = $(Process)\nrequirements = false\n";
  for (int round = 0; round < latency_rounds; ++round) probe.during("Rest", wait);
  for (int round = 0; round < latency_rounds; ++round) {
    std::string large;
    probe.during("Submission", [&] { large = pool.submit(size.jobs, 0, waiting); });
    probe.during("Listing", [&] {
      expect_count("jobs in q", lines_in(pool.run({"q", large, "-af", "ClusterId", "ProcId", "JobStatus"})),
                   size.jobs);
    });
    whole.sample();
    probe.during("Removal", [&] { remove(large); });
  }
  const std::string watched = pool.submit(
      size.jobs, 0, waiting + "periodic_remove = JobStatus == 5 && time() - EnteredCurrentStatus > 3600");
  for (int round = 0; round < latency_rounds; ++round) probe.during("Periodic policy", wait);
  remove(watched);
  for (int round = 0; round < latency_rounds; ++round) {
    probe.during("Cycle", [&] {
      pool.run({"release", distinct});
      await_running(pool, size.slots);
    });
    check_running(pool, size.slots, round + 1);
    pool.run({"hold", distinct});
    pool.await("the slots to empty", [&] { return pool.machines("DynamicSlot") == 0; });
  }
  whole.close();
  probe.report(run.found);
  probe.check();
  expect_count("jobs in history", lines_in(pool.run({"history", "-af", "ProcId"})),
               (latency_rounds + 1) * size.jobs);
}

}  // namespace troupe::actors::simulation
