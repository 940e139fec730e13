#pragma once

#include "runtime/classad/ad.hpp"
#include "runtime/eventlog/reader.hpp"

namespace troupe::eventlog {

/// The event as HTCondor's XML and JSON logs hold it. Of a kind that Troupe does not write, the ad has only
/// the number, the job and the time.
classad::ad to_ad(const record& found, bool utc);

}  // namespace troupe::eventlog
