#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

namespace troupe::actors::simulation {

class stopwatch {
public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
  }

private:
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

template <class Work>
double seconds_for(const Work& work) {
  const stopwatch watch;
  work();
  return watch.seconds();
}

/// The least of the samples that `share` of them do not exceed. There must be one.
double percentile(std::vector<double> samples, double share);

/// What a workload has measured.
struct findings {
  struct figure {
    std::string name;
    double value = 0;
    std::string unit;
  };
  /// The state of the pool at one moment, by name.
  using sample = std::vector<std::pair<std::string, double>>;

  std::string workload;
  /// In words.
  std::string size;
  std::vector<figure> figures;
  std::vector<sample> series;

  template <class Number>
  void add(std::string name, Number value, std::string unit = "") {
    figures.push_back({std::move(name), static_cast<double>(value), std::move(unit)});
  }
};

std::string as_table(const findings& found);
std::string as_json(const findings& found);

}  // namespace troupe::actors::simulation
