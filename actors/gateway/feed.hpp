#pragma once

#include "actors/gateway/conversation.hpp"

namespace troupe::actors::gateway {

/// Upgrades to a WebSocket and sends it the server's events. The client may send requests on it.
///
/// The next page is asked for only when the socket has taken the last, and from where that ended. So there is
/// no gap and no repeat, and a slow client costs one page.
void follow_feed(conversation& talk);

}  // namespace troupe::actors::gateway
