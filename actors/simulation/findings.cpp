#include "actors/simulation/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "net/http.hpp"
#include "runtime/system/platform.hpp"

namespace troupe::actors::simulation {

namespace {

std::string json_number(double value) {
  return std::isfinite(value) ? fmt::format("{:.9g}", value) : "null";
}

std::string hardware() {
  return fmt::format("{} CPUs of {}, {} MiB", detected_cpus(), this_processor().model_name,
                     detected_memory_mib());
}

}  // namespace

double percentile(std::vector<double> samples, double share) {
  std::ranges::sort(samples);
  const auto rank = static_cast<std::size_t>(std::ceil(share * static_cast<double>(samples.size())));
  return samples.at(std::max<std::size_t>(rank, 1) - 1);
}

std::string as_table(const findings& found) {
  std::string text =
      fmt::format("{}, with simulated execute nodes: {}\nOn {}\n\n", found.workload, found.size, hardware());
  for (const auto& [name, value, unit] : found.figures) {
    const int decimals = value == std::round(value) || value >= 1000 ? 0 : 2;
    text += fmt::format("{:<64}{:>12.{}f}{}{}\n", name, value, decimals, unit.empty() ? "" : " ", unit);
  }
  return text;
}

std::string as_json(const findings& found) {
  std::vector<std::string> figures;
  figures.reserve(found.figures.size());
  for (const auto& [name, value, unit] : found.figures) {
    figures.push_back(fmt::format(R"({{"name":{},"value":{},"unit":{}}})", net::json_string(name),
                                  json_number(value), net::json_string(unit)));
  }
  std::vector<std::string> series;
  series.reserve(found.series.size());
  for (const findings::sample& moment : found.series) {
    std::string members;
    for (const auto& [name, value] : moment)
      members +=
          fmt::format("{}{}:{}", members.empty() ? "" : ",", net::json_string(name), json_number(value));
    series.push_back('{' + members + '}');
  }
  return fmt::format(
      R"({{"workload":{},"simulated":true,"size":{},"hardware":{},"figures":[{}],"series":[{}]}})"
      "\n",
      net::json_string(found.workload), net::json_string(found.size), net::json_string(hardware()),
      fmt::join(figures, ","), fmt::join(series, ","));
}

}  // namespace troupe::actors::simulation
