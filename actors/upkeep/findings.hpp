#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/store.hpp"

namespace troupe::actors::upkeep {

struct store_contents {
  std::int64_t records = 0;
  std::int64_t jobs = 0;
  std::int64_t past_jobs = 0;
};

/// What an audit of a store's records found.
struct findings {
  store_contents contents;
  /// A sentence for each. A sound store has none.
  std::vector<std::string> faults;
  /// Drops what cannot be used, and rebuilds what follows from the rest.
  store::batch repairs;
};

}  // namespace troupe::actors::upkeep
