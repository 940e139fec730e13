#pragma once

#include "actors/shares/explain.hpp"
#include "actors/shares/internal/market.hpp"

namespace troupe::actors::shares {

/// Why none of the machines could run `job`, even with nothing else on it. There must be at least one.
explanation explain_exclusion(market& machines, const classad::ad& job, classad::moment now);

/// "1 machine", "2 machines".
std::string count_of(std::size_t number, std::string_view noun);

}  // namespace troupe::actors::shares
