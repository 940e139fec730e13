#pragma once

#include <optional>

#include "actors/queue/job/job.hpp"
#include "actors/queue/job/outcome.hpp"

// A job's own policy expressions. One that is undefined, or an error, does not fire.
namespace troupe::actors::queue {

struct verdict {
  enum class action : std::uint8_t { hold, release, remove, vacate, run_again };
  action wanted = action::hold;
  /// Its code matters only for a hold.
  hold_cause cause;
};

/// Whether time alone could change this job, so that it must be looked at now and then.
bool needs_watching(const job& row);

/// The first periodic expression that fires in the job's state.
std::optional<verdict> periodic_verdict(const job& row, std::int64_t now);

/// For a job that has just exited, with its exit status in the ad. Empty means that it is complete.
std::optional<verdict> exit_verdict(const job& row, std::int64_t now);

}  // namespace troupe::actors::queue
