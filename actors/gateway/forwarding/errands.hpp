#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "actors/gateway/inquiry.hpp"
#include "actors/protocol/actor.hpp"
#include "actors/protocol/forward_messages.hpp"
#include "net/server.hpp"

// What requests ask of the gateway's actor to reach other servers.
namespace troupe::actors::gateway {

struct pool_server {
  std::string node;
  std::string name;
  /// As far as the manager knows.
  bool up = true;
};

/// → `servers_found`
struct find_servers {
  answer_slot answer;
};
struct servers_found {
  std::vector<pool_server> servers;
  /// Otherwise the manager is away, and the pool may have more.
  bool is_complete = true;
};

/// The client's end of a WebSocket that another server feeds.
struct socket_terms {
  std::function<std::shared_ptr<net::websocket>(std::function<void()> closed)> upgrade;
  /// False once the client's token has ended.
  std::function<bool()> is_welcome;
};

/// → `forwarded_reply` or `errand_failed`. Without a request → `gateway_alive`.
struct errand {
  pool_server to;
  std::optional<forwarded_request> request;
  answer_slot answer;
  socket_terms socket = {};
};
struct errand_failed {
  std::string cause;
  /// The other server may have acted on the request.
  bool was_sent = false;
};

/// `ring` comes on the actor's thread, so it must be quick.
struct alarm_order {
  duration after;
  std::function<void()> ring;
};

}  // namespace troupe::actors::gateway
