#pragma once

#include "store/spool.hpp"

namespace troupe::store {

/// Copies the store's files into the existing folder `to`, while a node may be writing to them, and without
/// its help. The copy is what a crash at some instant of the call would have left, damage included. It is not
/// synced.
void copy_live_store(const spool_paths& from, const spool_paths& to);

}  // namespace troupe::store
