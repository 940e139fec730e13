// What a workflow costs for each node. docs/workflows.md gives the method.
#include <fmt/format.h>

#include <algorithm>

#include "runtime/system/platform.hpp"
#include "runtime/system/text.hpp"
#include "tests/bench/harness/harness.hpp"
#include "tests/system/pool.hpp"

namespace troupe::testing {

namespace {

void submit_and_finish(pool& site, const std::string& command) {
  const std::string job = split_list(site.output(command), " .\n").back() + ".0";
  if (site.await_end(job).exit_code != 0) throw std::runtime_error(command + " has failed");
}

std::string chain_of(std::int64_t nodes) {
  std::string text;
  for (std::int64_t node = 0; node < nodes; ++node) {
    text += fmt::format("JOB n{0} job.sub\nVARS n{0} part=\"part-{0}\"\n", node);
    if (node > 0) text += fmt::format("PARENT n{} CHILD n{}\n", node - 1, node);
  }
  return text;
}

/// A first node, and then each of `width` parents joined to each of `width` children.
std::string join_of(std::int64_t width) {
  std::string text = "JOB first job.sub\n";
  std::string parents;
  std::string children;
  for (std::int64_t node = 0; node < width; ++node) {
    text += fmt::format("JOB p{0} job.sub\nJOB c{0} job.sub\n", node);
    parents += fmt::format(" p{}", node);
    children += fmt::format(" c{}", node);
  }
  return fmt::format("{0}PARENT first CHILD{1}\nPARENT{1} CHILD{2}\n", text, parents, children);
}

void measure_chain(std::int64_t nodes, std::int64_t rounds) {
  pool site;
  site.write("job.sub", "executable = /bin/true\nqueue\n");
  site.write("chain.dag", chain_of(nodes));
  std::vector<double> single;
  std::vector<double> chained;
  for (std::int64_t round = 0; round < rounds; ++round) {
    for (int job = 0; job < 10; ++job)
      single.push_back(milliseconds_of([&] { submit_and_finish(site, "condor_submit job.sub"); }));
    chained.push_back(milliseconds_of([&] { submit_and_finish(site, "condor_submit_dag chain.dag"); }) /
                      static_cast<double>(nodes));
  }
  fmt::print("{:<44}{:>10.2f}\n", "One job, submit to finish, ms", median_of(single));
  fmt::print("{:<44}{:>10.2f}\n", fmt::format("Each node of a chain of {}, ms", nodes), median_of(chained));
  fmt::print("{:<44}{:>10.2f}\n\n", "Node / job", median_of(chained) / median_of(single));
}

double peak_kib_of(const pool& site) {
  const std::string status = read_file(fmt::format("/proc/{}/status", site.node().pid()));
  return std::stod(status.substr(status.find("VmHWM:") + std::string_view("VmHWM:").size()));
}

/// From the command to the first node's job, which can never start.
void measure_loading(std::string_view what, const std::string& text, std::int64_t nodes,
                     std::int64_t rounds) {
  std::vector<double> times;
  std::vector<double> sizes;
  for (std::int64_t round = 0; round < rounds; ++round) {
    pool site;
    site.write("job.sub", "executable = /bin/true\nrequirements = false\nqueue\n");
    site.write("small.dag", chain_of(1));
    site.write("large.dag", text);
    site.output("condor_submit_dag small.dag");
    site.await("submitted", "2.0");
    const double before = peak_kib_of(site);
    times.push_back(milliseconds_of([&] {
      site.output("condor_submit_dag large.dag");
      site.await("submitted", "4.0");
    }));
    sizes.push_back(peak_kib_of(site) - before);
  }
  const auto count = static_cast<double>(nodes);
  fmt::print("{:<44}{:>10.1f}{:>10.2f}{:>10.1f}{:>10.2f}\n", what, median_of(times),
             1000 * median_of(times) / count, median_of(sizes) / 1024, median_of(sizes) / count);
}

}  // namespace

void run_benchmark(const std::vector<std::string>& words) {
  const std::int64_t percent = words.empty() ? 100 : to_integer(words[0]).value_or(0);
  const std::int64_t rounds = words.size() < 2 ? 3 : to_integer(words[1]).value_or(0);
  if (words.size() > 2 || percent < 1 || percent > 1000 || rounds < 1)
    throw input_error("usage: dag_bench [PERCENT_OF_THE_SIZES [ROUNDS]]");
  fmt::print("{:<44}{:>10}\n", fmt::format("Workflows, {} CPUs", detected_cpus()), "median");
  measure_chain(2 * percent, rounds);
  fmt::print("{:<44}{:>10}{:>10}{:>10}{:>10}\n", "Loading", "ms", "us/node", "peak MiB", "KiB/node");
  for (const std::int64_t nodes : {100 * percent, 1000 * percent})
    measure_loading(fmt::format("A chain of {}", nodes), chain_of(nodes), nodes, rounds);
  for (const std::int64_t width : {10 * percent, 100 * percent})
    measure_loading(fmt::format("{0} parents joined to {0} children", width), join_of(width), 2 * width + 1,
                    rounds);
}

}  // namespace troupe::testing
