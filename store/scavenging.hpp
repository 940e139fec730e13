#pragma once

#include <functional>
#include <string>
#include <vector>

#include "store/spool.hpp"

namespace troupe::store {

/// Reads a store that may not open, from its logs and tables alone, and changes nothing. `keep` gets the
/// newest value of each key that matches its checksum, in the order of the keys. Where a newer one is lost,
/// that is an older value or one that had been erased, so the records may contradict each other.
///
/// Returns a sentence for each loss that shows. Throws input_error for a newer format, or a file that it may
/// not open.
std::vector<std::string> scavenge(const spool_paths& spool,
                                  const std::function<void(std::string key, std::string value)>& keep);

}  // namespace troupe::store
