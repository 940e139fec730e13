#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "net/crowd.hpp"
#include "net/http.hpp"

namespace troupe::net {

class credentials;
class site_certificate;

/// About the most of an upload or a download that is held at a time.
inline constexpr std::size_t piece_bytes = std::size_t{2} << 20;

/// What the transport knows about the other end.
struct peer {
  /// From the kernel, on the Unix socket only.
  std::optional<uid_t> uid;
  /// Its IP address, on the port only.
  std::string address = {};
  /// It speaks TLS.
  bool secure = false;
};

/// The server's end of a WebSocket. Any thread may call it; callbacks come on the server's thread.
class websocket {
public:
  virtual ~websocket() = default;

  /// Sends each text as one message. `written` comes when the socket has taken them all, and never if it
  /// closes first. Wait for it before sending more, and a slow client costs one batch.
  virtual void send(std::vector<std::string> texts, std::function<void()> written) = 0;

  /// Gives `taken` the client's next message. No further one is read until this is called again.
  virtual void receive(std::function<void(std::string)> taken) = 0;

  /// `over` comes after `length`, and never if the socket closes first. One pause at a time.
  virtual void pause(std::chrono::milliseconds length, std::function<void()> over) = 0;

  /// Closes after what has been sent.
  virtual void close() = 0;
};

/// Answers one request, once. Any thread may call it, also after the client or the server has gone.
/// Dropping it unused answers 500.
class responder {
public:
  virtual ~responder() = default;

  /// An answer whose Content-Length header is more than its body is the first piece of a download. The rest
  /// is asked for in further calls, with the parameters `offset` and `length` moved on; its ETag must stay.
  ///
  /// `sent`, if given, comes on the server's thread once the answer is written or cannot be.
  virtual void respond(response answer, std::function<void()> sent = {}) = 0;

  /// Accepts a call that `wants_websocket`. `closed` comes once, on the server's thread, when it ends.
  virtual std::shared_ptr<websocket> upgrade(std::function<void()> closed) = 0;
};

/// A request that has been admitted and read whole.
struct call {
  request message;
  peer from;
  /// The name that `admit` gave.
  std::string caller;
  bool wants_websocket = false;
  std::shared_ptr<responder> reply;
};

/// These run on the server's thread, so they must be quick.
struct server_callbacks {
  /// Sees a request before its body is read, and returns the caller's name or a refusal.
  /// A caller without a name on the port is a stranger, whose body must be small.
  std::function<std::variant<std::string, response>(const request& head, const peer& from)> admit;
  std::function<void(call)> handle;
  /// Optional. Hears why a TLS handshake failed.
  std::function<void(const peer& from, const std::string& cause)> handshake_failed = {};
  /// Optional. Whether the request is an upload, whose body has no limit and comes in pieces: a call for
  /// each, with the parameter `offset` moved on, and `more=true` but for the last. A refusal of one is the
  /// answer.
  std::function<bool(const request& head)> is_upload = {};
  /// Optional. The user behind a name that `admit` gave on the port, where one user may have many names.
  std::function<std::string(const std::string& caller)> user_of = {};
};

struct server_options {
  /// Open to every local user. A file left by a dead server is replaced.
  std::filesystem::path socket;
  /// On 127.0.0.1 and on `interface`. Zero picks a free one.
  std::uint16_t port = 0;
  /// An IPv4 address, or 0.0.0.0 for all.
  std::string interface = "127.0.0.1";
  /// With these, the port also speaks TLS. Only clients on loopback may do without it.
  std::shared_ptr<const credentials> tls = {};
  /// Beside `tls`.
  std::shared_ptr<const site_certificate> certificate = {};

  std::uint32_t max_header_bytes = 1U << 20;
  std::uint64_t max_body_bytes = std::uint64_t{256} << 20;
  std::uint64_t max_stranger_body_bytes = 64 << 10;
  /// For each listener, so that strangers on the port cannot lock out the socket. Past it, whoever has the
  /// most loses one.
  std::size_t max_connections = 4096;
  crowd_limits shares = {};
  /// How long a client may owe the server a header, the next bytes of a body or room for an answer.
  /// Time during which the server did not run does not count.
  std::chrono::milliseconds patience = std::chrono::seconds(60);
};

/// Serves HTTP/1.1 and WebSockets on a thread of its own.
class server {
public:
  /// Listens, but accepts nobody before `start`. Throws input_error if the port or the socket is taken.
  explicit server(server_options options);

  /// Ends every connection and removes the socket's file. No callback comes afterwards.
  ~server();

  std::uint16_t port() const;
  void start(const server_callbacks& callbacks);

private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace troupe::net
