#pragma once

#include <cerrno>

#include "actors/protocol/attributes.hpp"
#include "runtime/classad/ad.hpp"
#include "runtime/process/keeper_messages.hpp"

namespace troupe::actors::queue {

/// Whether a job failed to start for want of something that other jobs may have used up, so that it should
/// try again and not be held. A job that fits no machine looks the same, so its tries are counted.
inline bool may_wait_out(const process::start_failed& failed, bool in_place, const classad::ad& job) {
  constexpr std::int64_t most_tries = 20;
  const int number = failed.cause.number;
  const bool is_shortage = number == EMFILE || number == ENFILE || number == ENOMEM || number == EAGAIN ||
                           (number == ENOSPC && !in_place);
  return is_shortage &&
         job.integer(attr::num_shadow_starts).value_or(0) - job.integer(attr::num_job_starts).value_or(0) <
             most_tries;
}

}  // namespace troupe::actors::queue
