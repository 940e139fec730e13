#pragma once

#include <optional>

#include "actors/queue/job/job.hpp"
#include "actors/queue/job/outcome.hpp"
#include "actors/queue/job/system_policy.hpp"

// A job's policy expressions, and its site's. One that is undefined, or an error, does not fire.
// The verdicts evaluate in full, so an actor that others wait for asks them under a `work_allowance`.
namespace troupe::actors::queue {

struct verdict {
  enum class action : std::uint8_t { hold, release, remove, vacate, run_again };
  action wanted = action::hold;
  /// Its code matters only for a hold.
  hold_cause cause;
};

/// Whether time and its own expressions could change this job, so that it must be looked at now and then.
bool needs_watching(const job& row);

/// For a running job: in how many seconds it passes an allowed duration that is a plain number.
std::optional<std::int64_t> seconds_allowed(const job& row, std::int64_t now);

enum class policy_scope : std::uint8_t { all, site_only };

/// The first periodic expression that fires in the job's state. For each action, the job's own comes first.
std::optional<verdict> periodic_verdict(const job& row, const system_policy& site, std::int64_t now,
                                        policy_scope scope = policy_scope::all);

/// For a job that has just exited, with its exit status in the ad. Empty means that it is complete.
std::optional<verdict> exit_verdict(const job& row, const system_policy& site, std::int64_t now);

}  // namespace troupe::actors::queue
