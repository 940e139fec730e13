#pragma once

#include "actors/protocol/mirror_pages.hpp"
#include "store/store.hpp"

namespace troupe::actors::queue {

/// What the mirror needs next, all from one instant of the store and with no user's secret. It reads the
/// disk, so it runs as a task of the store. `now` must be no later than that instant, and the store must have
/// a `lineage`.
store::mirror_page next_mirror_page(const store::snapshot& stored, const read_mirror_page& request,
                                    std::int64_t now);

}  // namespace troupe::actors::queue
