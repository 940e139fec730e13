#pragma once

#include "actors/simulation/trial_pool.hpp"

// Whether a pool has really done what its figures say. Each throws std::runtime_error if not.
namespace troupe::actors::simulation {

/// Longer than any benchmark.
inline constexpr std::int64_t endless_seconds = 30'000'000;

void expect_count(std::string_view what, std::int64_t found, std::int64_t wanted);

std::int64_t lines_in(std::string_view text);
std::int64_t lines_holding(const std::filesystem::path& file, std::string_view text);

/// Waits until the fleet and the server agree that so many jobs run.
void await_running(const trial_pool& pool, std::int64_t jobs);

/// So many jobs have started, once each, and still run: by the nodes, `q`, `status` and the event log.
void check_running(const trial_pool& pool, std::int64_t jobs, int runs_of_each = 1);

/// Removes what is left in the queue. Then history must have every job once, and agree with the event log and
/// the nodes that at least `completed` of them ran to their end.
void check_history(const trial_pool& pool, std::int64_t completed);

}  // namespace troupe::actors::simulation
