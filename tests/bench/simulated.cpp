// The workloads of `troupe bench`, and plots of their samples.
#include <fmt/format.h>

#include "actors/simulation/workloads.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/system/file.hpp"
#include "tests/bench/bench.hpp"
#include "tests/bench/plot.hpp"

namespace troupe::testing {

namespace {

namespace simulation = actors::simulation;

std::string size_flags(std::string_view workload, const bench_sizes& size) {
  const simulation::sizes usual =
      std::ranges::find(simulation::workloads(), workload, &simulation::workload::name)->usual;
  std::string flags =
      fmt::format("--nodes {} --slots {}", size.scaled(usual.nodes), size.scaled(usual.slots));
  if (usual.jobs != simulation::unused) flags += fmt::format(" --jobs {}", size.scaled(usual.jobs));
  if (usual.duration != simulation::unused && size.duration > 0)
    flags += fmt::format(" --duration {}", size.duration);
  return flags;
}

plot_line level_of(const std::vector<classad::ad>& series, const char* key, std::string name) {
  plot_line line{std::move(name)};
  line.points.reserve(series.size());
  for (const classad::ad& sample : series)
    line.points.emplace_back(sample.real("seconds").value(), sample.real(key).value());
  return line;
}

/// Over steps of about five seconds.
plot_line rate_of(const plot_line& count) {
  plot_line rate{count.name};
  auto from = count.points.front();
  for (const auto& to : count.points) {
    if (to.first < from.first + 4.5) continue;
    rate.points.emplace_back(to.first, (to.second - from.second) / (to.first - from.first));
    from = to;
  }
  return rate;
}

void draw_plots(std::string_view workload, const classad::ad& report, const std::filesystem::path& folder) {
  const std::vector<classad::ad> series = classad::nested_ads(report, "series");
  const std::string size = report.string("size").value();
  if (workload == "running") {
    replace_file(folder / "running.svg", plot_svg("Memory in MiB, with simulated nodes: " + size,
                                                  {level_of(series, "server_mib", "queue server"),
                                                   level_of(series, "manager_mib", "manager")}));
  }
  if (workload == "completions") {
    replace_file(folder / "completions.svg",
                 plot_svg("Jobs a second, with simulated nodes: " + size.substr(0, size.find(" --jobs")),
                          {rate_of(level_of(series, "finished", "finished"))}));
  }
}

}  // namespace

void bench_simulated(std::string_view workload, const bench_sizes& size, results& found) {
  for (std::int64_t run = 0; run < size.runs; ++run) {
    const classad::ad report = classad::parse_json_ad(output_of_long(
        fmt::format("'{}' bench {} {} --json", TROUPE_BINARY, workload, size_flags(workload, size))));
    if (run == 0)
      fmt::print("With simulated nodes: troupe bench {} {}\n", workload, report.string("size").value());
    for (const classad::ad& figure : classad::nested_ads(report, "figures")) {
      const std::string unit = figure.string("unit").value();
      if (const auto value = figure.real("value"))
        found.add(figure.string("name").value() + (unit.empty() ? "" : ", " + unit), *value);
    }
    if (!size.plots.empty()) draw_plots(workload, report, size.plots);
  }
}

}  // namespace troupe::testing
