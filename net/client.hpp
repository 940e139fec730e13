#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>

#include "net/http.hpp"
#include "net/remote_server.hpp"

// Blocking clients of a server. A certificate that is not trusted throws input_error, and other failures than
// the two below std::system_error.
namespace troupe::net {

/// A Unix socket, whose path may be longer than a socket address, or a port. For TLS, SIGPIPE must be
/// ignored.
using server_place = std::variant<std::filesystem::path, remote_server>;

/// The path or the URL.
std::string to_string(const server_place& place);

/// There is no socket, or no process behind it. The request was not sent.
class nobody_listens : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// The server went away after the connection was made. It may or may not have acted on the request.
class connection_broke : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

class http_client {
public:
  /// Connects at the first request.
  explicit http_client(server_place place);
  http_client(http_client&&) noexcept;
  http_client& operator=(http_client&&) noexcept;
  ~http_client();

  /// Waits for the answer for as long as the server lives, and returns it whatever its status. The
  /// connection is kept for the next call, and made anew if the server has closed it meanwhile.
  response send(const request& message);

private:
  struct state;
  std::unique_ptr<state> state_;
};

/// Receives the text messages of one WebSocket, and can answer them.
class websocket_reader {
public:
  /// Returns the server's answer instead if it refuses the upgrade.
  static std::variant<websocket_reader, response> open(const server_place& place, const request& upgrade);
  websocket_reader(websocket_reader&&) noexcept;
  websocket_reader& operator=(websocket_reader&&) noexcept;
  ~websocket_reader();

  /// The next message, or nothing once `timeout` has passed; the reader stays usable then. A timeout of zero
  /// takes what has already arrived. Throws connection_broke after the last message, however the server
  /// closed.
  std::optional<std::string> read(std::chrono::milliseconds timeout);

  /// Waits until the socket has taken the message. A failure shows in `read`, after what has arrived.
  void write(std::string_view text);

  /// To poll, once `read` has returned nothing.
  int fd() const;

private:
  struct state;
  explicit websocket_reader(std::unique_ptr<state> opened);
  std::unique_ptr<state> state_;
};

}  // namespace troupe::net
