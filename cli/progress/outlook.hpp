#pragma once

#include <cstdint>

#include "runtime/classad/ad.hpp"

// What the mere passing of time may change. Times are seconds since 1970.
namespace troupe::cli::progress {

/// Whether `test` is true now or at one of some fifty moments in the next ten years. That finds every
/// condition that stays true once it is, but may miss one that is true only briefly.
bool comes_true(const classad::expr& test, const classad::ad& my, const classad::ad* target,
                std::int64_t now);

/// Whether a held job's PeriodicRelease will release it. It also reads HoldReasonCode.
bool will_be_released(const classad::ad& job, std::int64_t now);

}  // namespace troupe::cli::progress
