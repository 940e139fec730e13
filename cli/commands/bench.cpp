#include <fmt/format.h>

#include "actors/simulation/processes.hpp"
#include "actors/simulation/workloads.hpp"
#include "cli/command.hpp"
#include "cli/options.hpp"
#include "cli/output/terminal.hpp"
#include "runtime/system/error.hpp"

namespace troupe::cli {

namespace {

namespace simulation = actors::simulation;

struct size_option {
  const char* name;
  const char* help;
  std::int64_t simulation::sizes::*size;
  std::int64_t least;
  std::int64_t most;
  std::optional<std::int64_t> given = {};
};

std::string bench_description() {
  std::string text =
      "Measures a throw-away manager and queue server on loopback, with simulated execute nodes whose jobs\n"
      "are timers. It touches no configured pool, and keeps its files under TMPDIR. The workloads:\n";
  for (const simulation::workload& each : simulation::workloads())
    text += fmt::format("  {:<13}{}\n", each.name, each.summary);
  return text;
}

const simulation::workload& workload_named(const std::string& name) {
  const auto all = simulation::workloads();
  const auto found = std::ranges::find(all, name, &simulation::workload::name);
  if (found == all.end())
    throw input_error(fmt::format("there is no workload '{}'; 'troupe bench --help' lists them", name));
  return *found;
}

simulation::sizes choose_sizes(const simulation::workload& chosen, std::span<const size_option> flags) {
  simulation::sizes size = chosen.usual;
  for (const size_option& flag : flags) {
    if (!flag.given) continue;
    if (size.*flag.size == simulation::unused)
      throw input_error(fmt::format("the workload {} takes no {}", chosen.name, flag.name));
    if (*flag.given < flag.least || *flag.given > flag.most)
      throw input_error(fmt::format("{} must be from {} to {}", flag.name, flag.least, flag.most));
    size.*flag.size = *flag.given;
  }
  if (size.slots < size.nodes)
    throw input_error(fmt::format("{} nodes need at least as many slots; give fewer --nodes", size.nodes));
  return size;
}

int run_bench(arguments words) {
  using simulation::sizes;
  std::array<size_option, 5> size_flags{{
      {"--nodes", "simulated execute nodes", &sizes::nodes, 1, 10'000},
      {"--slots", "their CPUs in all", &sizes::slots, 1, 1'000'000},
      {"--jobs", "jobs that wait in the queue", &sizes::jobs, 1, 1'000'000},
      {"--job-seconds", "how long a job takes", &sizes::job_seconds, 0, 86'400},
      {"--duration", "seconds to measure for; for reconnect, that the manager is down", &sizes::duration, 1,
       86'400},
  }};
  std::string name;
  std::string program = "/proc/self/exe";
  std::string config;
  bool json = false;
  bool keep = false;
  options line("troupe bench", bench_description(), "troupe bench busy --nodes 20 --slots 200 --duration 30");
  line.positional("WORKLOAD", "one of those above", name);
  for (size_option& flag : size_flags) line.value(flag.name, "N", flag.help, flag.given);
  line.value("--knobs", "FILE", "more lines of configuration, for every node", config)
      .value("--program", "FILE", "another build of troupe, for all but the simulated nodes", program)
      .flag("--json", "print the figures and a sample for each second as JSON", json)
      .flag("--keep", "leave the pool's files and logs", keep)
      .parse(words);
  const simulation::workload& chosen = workload_named(name);
  const sizes size = choose_sizes(chosen, size_flags);
  std::string described;
  for (const size_option& flag : size_flags) {
    if (size.*flag.size != simulation::unused) described += fmt::format(" {} {}", flag.name, size.*flag.size);
  }
  std::string knobs = config.empty() ? "" : read_file(config);

  simulation::catch_interrupts();
  simulation::workshop place(program, keep);
  simulation::trial run{place, size, std::move(knobs), {name, described.substr(1)}};
  chosen.run(run);
  write_output(json ? as_json(run.found) : as_table(run.found));
  return 0;
}

const registration bench_command({"bench", "", "Measure a throw-away pool with simulated execute nodes",
                                  run_bench});

}  // namespace

}  // namespace troupe::cli
