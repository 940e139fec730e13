#include "net/client.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <limits>

#include "net/beast.hpp"
#include "net/sockets.hpp"
#include "net/url.hpp"

namespace troupe::net {
namespace {

stream connect_to(asio::io_context& io, const std::filesystem::path& socket) {
  descriptor connected = connect_unix(socket);
  if (!connected) throw nobody_listens(fmt::format("nobody listens on {}", socket.native()));
  return adopt_socket(io, std::move(connected), AF_UNIX);
}

[[noreturn]] void throw_broken(const std::filesystem::path& socket, error_code cause) {
  throw connection_broke(fmt::format("the connection to {} broke: {}", socket.native(), cause.message()));
}

/// Between requests, a connection has something to read only if the server has closed it.
bool is_reusable(stream& link) {
  pollfd watched{.fd = link.native_handle(), .events = POLLIN};
  return link.is_open() && ::poll(&watched, 1, 0) == 0;
}

std::string request_head(const request& message) {
  auto head = fmt::format("{} {} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n", message.method,
                          format_target(message.path, message.query), message.body.size());
  for (const auto& [name, value] : message.headers) head += fmt::format("{}: {}\r\n", name, one_line(value));
  return head + "\r\n";
}

}  // namespace

struct http_client::state {
  std::filesystem::path socket;
  asio::io_context io{1};
  stream link{io.get_executor()};
};

http_client::http_client(std::filesystem::path socket) : state_(std::make_unique<state>()) {
  state_->socket = std::move(socket);
}

http_client::http_client(http_client&&) noexcept = default;
http_client& http_client::operator=(http_client&&) noexcept = default;
http_client::~http_client() = default;

response http_client::send(const request& message) {
  // Until the exchange is complete the connection lives here, so that any failure closes it.
  stream link = std::move(state_->link);
  if (!is_reusable(link)) link = connect_to(state_->io, state_->socket);

  // A server that stopped reading may still have said why, so only a failed read counts.
  error_code error;
  const std::string head = request_head(message);
  asio::write(link, std::array{asio::buffer(head), asio::buffer(message.body)}, error);

  boost::beast::flat_buffer input;
  input.reserve(read_chunk_bytes);
  http::response_parser<http::string_body> parser;
  parser.body_limit(std::numeric_limits<std::uint64_t>::max());
  parser.skip(message.method == "HEAD");
  http::read(link, input, parser, error);
  if (error) throw_broken(state_->socket, error);

  if (parser.keep_alive()) state_->link = std::move(link);
  auto& answer = parser.get();
  return {static_cast<int>(answer.result_int()), std::move(answer.body()), to_header_map(answer)};
}

struct websocket_reader::state {
  explicit state(const std::filesystem::path& path) : socket(path), link(connect_to(io, path)) {}

  std::filesystem::path socket;
  asio::io_context io{1};
  flat_buffer message;
  websocket_over<stream> link;
  /// A read outlasts a timeout, and the next call takes it up.
  bool reading = false;
  error_code failure;
};

std::variant<websocket_reader, response> websocket_reader::open(const std::filesystem::path& socket,
                                                                const request& upgrade) {
  namespace ws = boost::beast::websocket;
  auto opened = std::make_unique<state>(socket);
  opened->link.set_option(ws::stream_base::decorator([headers = upgrade.headers](ws::request_type& head) {
    for (const auto& [name, value] : headers) head.set(name, one_line(value));
  }));
  error_code error;
  opened->link.handshake("localhost", format_target(upgrade.path, upgrade.query), error);
  if (!error) return websocket_reader(std::move(opened));
  if (error != ws::error::upgrade_declined) throw_broken(socket, error);

  // Beast 1.74 discards the answer to a declined handshake, so ask once more to learn it.
  request again = upgrade;
  again.headers.insert({{"Connection", "Upgrade"}, {"Upgrade", "websocket"}});
  return http_client(socket).send(again);
}

websocket_reader::websocket_reader(std::unique_ptr<state> opened) : state_(std::move(opened)) {}
websocket_reader::websocket_reader(websocket_reader&&) noexcept = default;
websocket_reader& websocket_reader::operator=(websocket_reader&&) noexcept = default;
websocket_reader::~websocket_reader() = default;

std::optional<std::string> websocket_reader::read(std::chrono::milliseconds timeout) {
  state& self = *state_;
  if (!self.reading && !self.failure) {
    self.reading = true;
    self.message.clear();
    self.link.async_read(self.message, on_bytes([&self](error_code error, std::size_t) {
                           self.reading = false;
                           self.failure = error;
                         }));
  }
  self.io.restart();
  self.io.poll();
  // Longer waits would overflow the clock's nanoseconds.
  if (self.reading) self.io.run_for(std::min<std::chrono::milliseconds>(timeout, std::chrono::years(100)));
  if (self.failure) throw_broken(self.socket, self.failure);
  if (self.reading) return std::nullopt;
  return std::string(static_cast<const char*>(self.message.data().data()), self.message.size());
}

}  // namespace troupe::net
