#pragma once

#include <memory>

#include "actors/link/link_settings.hpp"
#include "actors/link/sockets.hpp"

namespace troupe::store {
class store;
}

namespace troupe::actors::link {

/// The actor through which all messages to and from other nodes pass. It takes `outbound` from its node and
/// the events of `network`; it delivers what other nodes may send, and `peer_up` and `peer_down`.
std::unique_ptr<actor> make_link_actor(link_settings settings, std::shared_ptr<sockets> network,
                                       store::store& stored);

}  // namespace troupe::actors::link
