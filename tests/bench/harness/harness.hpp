#pragma once

#include <functional>
#include <string>
#include <vector>

// What the benchmark programs share, `main` among it.
namespace troupe::testing {

/// Each program defines this. It throws if its words are bad, or if the work was not done.
void run_benchmark(const std::vector<std::string>& words);

double median_of(std::vector<double> figures);

/// By the wall clock.
double seconds_of(const std::function<void()>& work);
double milliseconds_of(const std::function<void()>& work);

}  // namespace troupe::testing
