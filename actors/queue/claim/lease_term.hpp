#pragma once

#include <algorithm>

#include "actors/protocol/actor.hpp"
#include "actors/protocol/attributes.hpp"
#include "actors/queue/job/job.hpp"

namespace troupe::actors::queue {

/// An attempt keeps the lease that it began with. Its keeper goes by that one, whatever becomes of the job's
/// ad or the configuration.
inline std::chrono::seconds lease_term(const job& row, duration by_default) {
  using std::chrono::seconds;
  constexpr seconds shortest{20};
  constexpr seconds longest = std::chrono::days(365);
  if (row.attempt && row.attempt->lease_seconds > 0) return seconds(row.attempt->lease_seconds);
  const seconds asked(row.ad.integer(attr::job_lease_duration).value_or(0));
  const seconds term = asked > seconds::zero() ? asked : std::chrono::duration_cast<seconds>(by_default);
  return term == seconds::zero() ? longest : std::clamp(term, shortest, longest);
}

}  // namespace troupe::actors::queue
