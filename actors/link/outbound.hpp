#pragma once

#include "actors/protocol/message.hpp"

namespace troupe::actors::link {

/// To the link, from its node: what an actor has sent to another node, or to an alias.
struct outbound {
  address to;
  envelope mail;
};

}  // namespace troupe::actors::link
