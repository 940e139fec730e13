#include "actors/simulation/window.hpp"

#include <fmt/format.h>

#include <cmath>

namespace troupe::actors::simulation {

window::window(const trial_pool& pool, findings& found) : pool_(pool), found_(found) {
  for (const part each : all_parts) first_.at(index_of(each)) = pool_.cost(each).cpu_seconds;
}

void window::sample() {
  if (seconds() < next_sample_) return;
  next_sample_ = std::floor(seconds()) + 1;
  findings::sample moment{{"seconds", seconds()},
                          {"running", static_cast<double>(pool_.fleet().running)},
                          {"finished", static_cast<double>(pool_.fleet().finished)}};
  for (const part each : all_parts) {
    const double memory_kib = pool_.cost(each).memory_kib;
    most_memory_kib_.at(index_of(each)) = std::max(most_memory_kib(each), memory_kib);
    moment.emplace_back(fmt::format("{}_cpu_seconds", to_string(each)), cpu_seconds(each));
    moment.emplace_back(fmt::format("{}_mib", to_string(each)), memory_kib / 1024);
  }
  found_.series.push_back(std::move(moment));
}

void window::close() {
  next_sample_ = 0;
  sample();
  for (const part each : all_parts) {
    found_.add(fmt::format("CPU time of the {}", to_string(each)), cpu_seconds(each), "s");
    found_.add(fmt::format("CPU share of the {}", to_string(each)), 100 * cpu_seconds(each) / seconds(),
               "% of a core");
    found_.add(fmt::format("Memory of the {}", to_string(each)), most_memory_kib(each) / 1024, "MiB");
  }
}

}  // namespace troupe::actors::simulation
