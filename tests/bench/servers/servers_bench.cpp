// Lookups in a small and a large history, and what sequential ids add to a submission. docs/bench.md gives
// the methods.
#include <fmt/format.h>

#include <array>
#include <random>

#include "actors/simulation/findings.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/system/text.hpp"
#include "tests/bench/harness/harness.hpp"
#include "tests/system/pool.hpp"

namespace troupe::testing {

namespace {

using actors::simulation::percentile;
using actors::simulation::seconds_for;

constexpr std::int64_t cluster_jobs = 1000;

/// The two take turns, so that whatever else the machine does meets both alike.
void compare(std::string_view what, std::int64_t samples, const std::function<void(std::size_t)>& work) {
  std::array<std::vector<double>, 2> ms;
  for (std::int64_t sample = 0; sample < samples; ++sample) {
    for (std::size_t side = 0; side < ms.size(); ++side)
      ms.at(side).push_back(1000 * seconds_for([&] { work(side); }));
  }
  const double first = percentile(ms[0], 0.5);
  const double second = percentile(ms[1], 0.5);
  fmt::print("{:<44}{:>12.3f}{:>12.3f}{:>8.2f}\n", what, first, second, second / first);
}

void fill_history(pool& site, std::int64_t clusters) {
  site.write("idle.sub", fmt::format("executable = /bin/true\nrequirements = false\nqueue {}", cluster_jobs));
  for (std::int64_t done = 0; done < clusters; ++done)
    site.output("condor_submit idle.sub && condor_rm -all");
  // What was written last would still be in memory.
  site.stop_node();
  site.start_node();
}

void expect_jobs(const pool& site, net::query_map query, std::size_t count) {
  query["projection"] = "ProcId";
  const std::string body = site.request({.path = "/v1/history", .query = std::move(query)}).body;
  std::size_t found = 0;
  for (auto at = body.find("ProcId"); at != std::string::npos; at = body.find("ProcId", at + 1)) ++found;
  if (found != count) throw std::runtime_error(fmt::format("{} jobs were expected in {}", count, body));
}

void measure_history(std::int64_t large, std::int64_t samples) {
  std::array<pool, 2> sites;
  const std::array<std::int64_t, 2> clusters{1, large};
  for (std::size_t side = 0; side < sites.size(); ++side) fill_history(sites.at(side), clusters.at(side));

  fmt::print("{:<44}{:>12}{:>12}{:>8}\n", "Median ms, with this many jobs in history", cluster_jobs,
             large * cluster_jobs, "ratio");
  std::mt19937_64 dice(1);
  const auto below = [&](std::int64_t bound) { return dice() % static_cast<std::uint64_t>(bound); };
  compare("One job by its id", samples, [&](std::size_t side) {
    expect_jobs(sites.at(side),
                {{"ids", fmt::format("{}.{}", 1 + below(clusters.at(side)), below(cluster_jobs))}}, 1);
  });
  compare("A cluster's newest 10", samples, [&](std::size_t side) {
    expect_jobs(sites.at(side), {{"ids", std::to_string(1 + below(clusters.at(side)))}, {"limit", "10"}}, 10);
  });
  compare("An owner's newest 10", samples, [&](std::size_t side) {
    expect_jobs(sites.at(side), {{"owners", sites.at(side).user().name}, {"limit", "10"}}, 10);
  });
  compare("An owner who has none", samples, [&](std::size_t side) {
    expect_jobs(sites.at(side), {{"owners", "absent"}}, 0);
  });
}

struct managed_server {
  explicit managed_server(std::string_view knobs) : server(member(knobs)) {}

  pool_options member(std::string_view knobs) const {
    const std::string address =
        classad::parse_json_ad(manager.request({.path = "/v1/node"}).body).string("address").value();
    return {.knobs = fmt::format("DAEMON_LIST = SCHEDD\nCOLLECTOR_HOST = {}\n{}\nJOIN_CODE = {}",
                                 split_list(address, "<>").at(0), knobs,
                                 manager.output("troupe invite --roles SCHEDD"))};
  }

  pool manager{{.knobs = "DAEMON_LIST = COLLECTOR NEGOTIATOR\nCOLLECTOR_HOST = 127.0.0.1:0"}};
  pool server;
};

void measure_sequential_ids(std::int64_t samples) {
  const std::array<managed_server, 2> sites{managed_server("SCHEDD_INDEX = 7"),
                                            managed_server("SEQUENTIAL_JOB_IDS = true")};
  for (const managed_server& site : sites)
    site.server.write("held.sub", "executable = /bin/true\nhold = true\nqueue");
  fmt::print("\n{:<44}{:>12}{:>12}{:>8}\n", "Median ms, with ids", "by index", "sequential", "ratio");
  compare("condor_submit of one job", samples,
          [&](std::size_t side) { sites.at(side).server.output("exec condor_submit held.sub"); });
  const std::string last = sites[1].server.output("condor_q -af ClusterId | tail -n 1");
  if (to_integer(trim(last)) != samples) throw std::runtime_error("the last sequential id is " + last);
}

}  // namespace

void run_benchmark(const std::vector<std::string>& words) {
  const std::int64_t clusters = words.empty() ? 1000 : to_integer(words[0]).value_or(0);
  const std::int64_t samples = words.size() < 2 ? 300 : to_integer(words[1]).value_or(0);
  if (words.size() > 2 || clusters < 1 || samples < 1)
    throw input_error("usage: servers_bench [THOUSANDS_OF_JOBS [SAMPLES]]");
  measure_history(clusters, samples);
  measure_sequential_ids(samples);
}

}  // namespace troupe::testing
