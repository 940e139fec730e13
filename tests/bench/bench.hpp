#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "actors/simulation/findings.hpp"

// The parts of `./do bench`. Each throws a std::exception unless its work was really done.
namespace troupe::testing {

using actors::simulation::seconds_for;

struct bench_sizes {
  /// Of the part `short`.
  std::int64_t jobs = 2000;
  std::int64_t slots = 16;
  /// How often a part with real processes, and a simulated one, is repeated.
  std::int64_t rounds = 5;
  std::int64_t runs = 1;
  /// Percent of every other size.
  std::int64_t scale = 100;
  /// Seconds of whatever is steady; 0 leaves each part its own.
  std::int64_t duration = 0;
  /// Gets the plots, unless it is empty.
  std::filesystem::path plots;

  std::int64_t scaled(std::int64_t whole) const { return (whole * scale + 99) / 100; }
};

/// Each measure's figures from round after round.
class results {
public:
  void add(const std::string& measure, double figure);
  /// The median, least and most of each, in the order of their first figures.
  void print() const;

private:
  std::vector<std::pair<std::string, std::vector<double>>> measures_;
};

void bench_short_jobs(const bench_sizes& size, results& found);
void bench_backlog(const bench_sizes& size, results& found);
void bench_removal(const bench_sizes& size, results& found);
void bench_running_memory(const bench_sizes& size, results& found);
void bench_rest(const bench_sizes& size, results& found);
void bench_transfer(const bench_sizes& size, results& found);
void bench_simulated(std::string_view workload, const bench_sizes& size, results& found);

/// Runs a line of the shell's for as long as it takes, and returns its standard output.
std::string output_of_long(const std::string& line);

}  // namespace troupe::testing
