#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "runtime/system/fields.hpp"

// How a gateway finds the pool's queue servers and passes requests to their gateways. docs/servers.md has the
// rules.
namespace troupe::actors {

/// Gateway → id service → `server_list`.
struct list_servers {};
struct server_list {
  /// By their nodes' ids. A server stays until its node is revoked.
  std::map<std::string, std::string> names;
  TROUPE_FIELDS(names)
};

/// Gateway → a server's gateway → `gateway_alive`.
struct probe_gateway {};
struct gateway_alive {
  /// Random for each start of the gateway.
  std::uint64_t incarnation = 0;
  /// The node's "<ip:port>", and the ways in for clients.
  std::string address;
  std::string url;
  std::string socket;
  TROUPE_FIELDS(incarnation, address, url, socket)
};

/// What the gateway that a client came to has proved about them.
struct voucher {
  std::string user;
  std::string uid_domain;
  /// The IP address of the client's machine.
  std::string address;
  bool by_token = false;
  TROUPE_FIELDS(user, uid_domain, address, by_token)
};

/// Gateway → a server's gateway → `forwarded_reply`. It is sent once.
struct forwarded_request {
  voucher by;
  std::string method;
  std::string path;
  std::map<std::string, std::string> query;
  std::map<std::string, std::string> headers;
  std::string body;
  bool wants_websocket = false;
  TROUPE_FIELDS(by, method, path, query, headers, body, wants_websocket)
};
struct forwarded_reply {
  /// 101 opens a tunnel under the request's ticket.
  int status = 0;
  std::map<std::string, std::string> headers;
  std::string body;
  TROUPE_FIELDS(status, headers, body)
};

/// From the server's end of a tunnel: a call of the client's WebSocket.
struct socket_order {
  enum class kind : std::uint8_t { send, receive, close };
  kind what = kind::close;
  std::vector<std::string> texts = {};
  TROUPE_FIELDS(what, texts)
};
/// From the client's end: that call's callback.
struct socket_news {
  enum class kind : std::uint8_t { written, received, closed };
  kind what = kind::closed;
  std::string text = {};
  TROUPE_FIELDS(what, text)
};

}  // namespace troupe::actors

MSGPACK_ADD_ENUM(troupe::actors::socket_order::kind)
MSGPACK_ADD_ENUM(troupe::actors::socket_news::kind)
