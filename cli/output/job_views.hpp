#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cli/client/client.hpp"
#include "cli/output/listing.hpp"

// The tables of `q` and `history` that have a row for each job.
namespace troupe::cli {

/// The values of JobStatus.
enum class job_status : std::uint8_t { unknown, idle, running, removed, completed, held };

job_status status_of(const classad::ad& job);

/// Counts a job under its status.
void count_job(job_counts& counts, const classad::ad& job);

/// "Total for WHOM: 3 jobs; 0 completed, ...", with its newline.
std::string totals_line(std::string_view whom, const job_counts& counts);

/// What the time column shows.
enum class run_time : std::uint8_t { current_run, all_runs, cpu };

view queue_view(run_time shown, std::int64_t now);
view running_view(run_time shown, std::int64_t now);
view idle_view();
view held_view();
view history_view();

}  // namespace troupe::cli
