#include "tests/bench/harness/harness.hpp"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <exception>

double troupe::testing::median_of(std::vector<double> figures) {
  std::ranges::sort(figures);
  return (figures.at((figures.size() - 1) / 2) + figures.at(figures.size() / 2)) / 2;
}

double troupe::testing::seconds_of(const std::function<void()>& work) {
  const auto began = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

double troupe::testing::milliseconds_of(const std::function<void()>& work) {
  return 1000 * seconds_of(work);
}

int main(int argc, char** argv) {
  try {
    std::signal(SIGPIPE, SIG_IGN);
    troupe::testing::run_benchmark({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ERROR: %s\n", error.what());
    return 1;
  }
}
