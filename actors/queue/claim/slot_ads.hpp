#pragma once

#include "actors/protocol/address.hpp"
#include "actors/protocol/resources.hpp"

namespace troupe::actors::queue {

/// An equal ad that shares most of its memory with the machine's other slots, which differ in a handful of
/// their hundred attributes. Thread-safe.
shared_ad share_with_siblings(const address& machine, const shared_ad& slot);

}  // namespace troupe::actors::queue
