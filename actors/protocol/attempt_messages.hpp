#pragma once

#include "actors/protocol/gateway_messages.hpp"
#include "actors/protocol/match_messages.hpp"

namespace troupe::actors {

/// Gateway → server → `attempt_located`. Refused for another's job, and for one that is not running.
struct locate_attempt {
  caller by;
  job_id job;
};
struct attempt_located {
  address machine;
  claim_id claim = 0;
};

}  // namespace troupe::actors
