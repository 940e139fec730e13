#pragma once

#include "actors/upkeep/findings.hpp"

namespace troupe::actors::upkeep {

/// The part of `audit_records` for clusters, the queue, history and its indexes, the feed, workflows and the
/// counters. They tell of the same jobs, so what is left of one names what another has lost.
void audit_jobs(const store::snapshot& stored, bool has_holes, findings& found);

}  // namespace troupe::actors::upkeep
