// Measures what empty groups add to a cycle, and the cycle of one user on one machine.
// Usage: shares_bench [REPEATS]

#include <fmt/format.h>

#include <stdexcept>

#include "tests/actors/shares/model_pool.hpp"
#include "tests/bench/harness/harness.hpp"
#include "tests/bench/shares/thread_time.hpp"

namespace {

using troupe::testing::model_pool;
using troupe::testing::thread_time_of;

constexpr int busy_groups = 100;
constexpr int empty_groups = 10'000;

/// In microseconds.
double time_of_cycle(const model_pool& pool) {
  return 1e6 * thread_time_of([&] { troupe::actors::shares::run_cycle(pool.rules, pool.state); });
}

/// The empty groups have quotas too, which the busy ones borrow, and their names lie between the others.
model_pool pool_with(int empty) {
  std::string names;
  std::string knobs = "GROUP_ACCEPT_SURPLUS = true\n";
  for (int index = 0; index < busy_groups + empty; ++index) {
    names += fmt::format(" g{}", index);
    knobs += fmt::format("GROUP_QUOTA_g{} = {}\n", index, index < busy_groups ? 5 : 0.01);
  }
  model_pool pool(knobs + "GROUP_NAMES =" + names);
  for (int count = 0; count < 100; ++count) pool.add_machine(8);
  for (int index = 0; index < busy_groups; ++index) pool.submit(fmt::format("g{}.user", index), 50);
  return pool;
}

}  // namespace

void troupe::testing::run_benchmark(const std::vector<std::string>& words) {
  const std::int64_t repeats = words.empty() ? 201 : to_integer(words[0]).value_or(0);
  if (words.size() > 1 || repeats < 1) throw std::invalid_argument("usage: shares_bench [REPEATS]");
  model_pool few = pool_with(0);
  std::optional<model_pool> many;
  const double loading = thread_time_of([&] { many = pool_with(empty_groups); });
  fmt::print("loading {} groups: {:.0f} ms\n", busy_groups + empty_groups, loading * 1000);

  for (const char* state : {"all cores free", "all cores claimed"}) {
    std::vector<double> without, with;
    for (std::int64_t count = 0; count < repeats; ++count) {
      without.push_back(time_of_cycle(few));
      with.push_back(time_of_cycle(*many));
    }
    fmt::print("{} busy groups, {}: {:.0f} us; with {} empty groups {:.0f} us; ratio {:.3f}\n", busy_groups,
               state, median_of(without), empty_groups, median_of(with),
               median_of(with) / median_of(without));
    if (few.cycle().matches.size() != many->cycle().matches.size())
      throw std::runtime_error("the empty groups changed the number of matches");
  }

  model_pool alone;
  alone.add_machine(16);
  alone.submit("ann", 1000);
  alone.cycle();
  alone.end_claim(1);
  std::vector<double> times;
  for (std::int64_t count = 0; count < repeats; ++count) times.push_back(time_of_cycle(alone));
  fmt::print("one user, one machine, one free core: {:.1f} us\n", median_of(times));
}
