#include "net/client.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <limits>

#include "net/dialling.hpp"
#include "net/served_stream.hpp"
#include "net/sockets.hpp"
#include "net/url.hpp"

namespace troupe::net {
namespace {

serving::served_stream connect_to(asio::io_context& io, const server_place& place) {
  if (const auto* remote = std::get_if<remote_server>(&place)) {
    dialled link = dial(*remote);
    return {adopt_socket(io, std::move(link.socket), AF_INET), std::move(link.session)};
  }
  descriptor connected = connect_unix(std::get<std::filesystem::path>(place));
  if (!connected) throw nobody_listens(fmt::format("nobody listens on {}", to_string(place)));
  return serving::served_stream(adopt_socket(io, std::move(connected), AF_UNIX));
}

[[noreturn]] void throw_broken(const server_place& place, error_code cause) {
  throw connection_broke(fmt::format("the connection to {} broke: {}", to_string(place), cause.message()));
}

/// Between requests, a connection has something to read only if the server has closed it.
bool is_reusable(std::optional<serving::served_stream>& link) {
  if (!link) return false;
  pollfd watched{.fd = link->native_handle(), .events = POLLIN};
  return ::poll(&watched, 1, 0) == 0;
}

header_map headers_for(const server_place& place, header_map headers) {
  const auto* remote = std::get_if<remote_server>(&place);
  headers.try_emplace("Host", remote ? fmt::format("{}:{}", remote->host, remote->port) : "localhost");
  if (remote && !remote->token.empty()) headers.try_emplace("Authorization", "Bearer " + remote->token);
  return headers;
}

std::string request_head(const server_place& place, const request& message) {
  auto head = fmt::format("{} {} HTTP/1.1\r\nContent-Length: {}\r\n", message.method,
                          format_target(message.path, message.query), message.body.size());
  for (const auto& [name, value] : headers_for(place, message.headers))
    head += fmt::format("{}: {}\r\n", name, one_line(value));
  return head + "\r\n";
}

}  // namespace

std::string to_string(const server_place& place) {
  const auto* remote = std::get_if<remote_server>(&place);
  return remote ? remote->url() : std::get<std::filesystem::path>(place).native();
}

struct http_client::state {
  server_place place;
  asio::io_context io{1};
  std::optional<serving::served_stream> link;
};

http_client::http_client(server_place place) : state_(std::make_unique<state>()) {
  state_->place = std::move(place);
}

http_client::http_client(http_client&&) noexcept = default;
http_client& http_client::operator=(http_client&&) noexcept = default;
http_client::~http_client() = default;

response http_client::send(const request& message) {
  // Until the exchange is complete the connection lives here, so that any failure closes it.
  auto kept = std::exchange(state_->link, std::nullopt);
  serving::served_stream link = is_reusable(kept) ? std::move(*kept) : connect_to(state_->io, state_->place);

  // A server that stopped reading may still have said why, so only a failed read counts.
  error_code error;
  const std::string head = request_head(state_->place, message);
  asio::write(link, std::array{asio::buffer(head), asio::buffer(message.body)}, error);

  boost::beast::flat_buffer input;
  input.reserve(read_chunk_bytes);
  http::response_parser<http::string_body> parser;
  parser.body_limit(std::numeric_limits<std::uint64_t>::max());
  parser.skip(message.method == "HEAD");
  http::read(link, input, parser, error);
  if (error) throw_broken(state_->place, error);

  if (parser.keep_alive()) state_->link = std::move(link);
  auto& answer = parser.get();
  return {static_cast<int>(answer.result_int()), std::move(answer.body()), to_header_map(answer)};
}

struct websocket_reader::state {
  explicit state(server_place given) : place(std::move(given)), link(connect_to(io, place)) {}

  server_place place;
  asio::io_context io{1};
  flat_buffer message;
  websocket_over<serving::served_stream> link;
  /// A read outlasts a timeout, and the next call takes it up.
  bool reading = false;
  /// It may also end during a write.
  bool has_message = false;
  error_code failure;
};

std::variant<websocket_reader, response> websocket_reader::open(const server_place& place,
                                                                const request& upgrade) {
  namespace ws = boost::beast::websocket;
  auto opened = std::make_unique<state>(place);
  opened->link.set_option(
      ws::stream_base::decorator([headers = headers_for(place, upgrade.headers)](ws::request_type& head) {
        for (const auto& [name, value] : headers) head.set(name, one_line(value));
      }));
  error_code error;
  opened->link.handshake("localhost", format_target(upgrade.path, upgrade.query), error);
  if (!error) return websocket_reader(std::move(opened));
  if (error != ws::error::upgrade_declined) throw_broken(place, error);

  // Beast 1.74 discards the answer to a declined handshake, so ask once more to learn it.
  request again = upgrade;
  again.headers.insert({{"Connection", "Upgrade"}, {"Upgrade", "websocket"}});
  return http_client(place).send(again);
}

websocket_reader::websocket_reader(std::unique_ptr<state> opened) : state_(std::move(opened)) {}
websocket_reader::websocket_reader(websocket_reader&&) noexcept = default;
websocket_reader& websocket_reader::operator=(websocket_reader&&) noexcept = default;
websocket_reader::~websocket_reader() = default;

std::optional<std::string> websocket_reader::read(std::chrono::milliseconds timeout) {
  state& self = *state_;
  if (!self.reading && !self.has_message && !self.failure) {
    self.reading = true;
    self.message.clear();
    self.link.async_read(self.message, on_bytes([&self](error_code error, std::size_t) {
                           self.reading = false;
                           self.has_message = !error;
                           self.failure = error;
                         }));
  }
  self.io.restart();
  self.io.poll();
  // Longer waits would overflow the clock's nanoseconds.
  if (self.reading) self.io.run_for(std::min<std::chrono::milliseconds>(timeout, std::chrono::years(100)));
  if (self.failure) throw_broken(self.place, self.failure);
  if (self.reading) return std::nullopt;
  self.has_message = false;
  return std::string(static_cast<const char*>(self.message.data().data()), self.message.size());
}

void websocket_reader::write(std::string_view text) {
  bool writing = true;
  state_->link.async_write(asio::buffer(text),
                           on_bytes([&writing](error_code, std::size_t) { writing = false; }));
  state_->io.restart();
  while (writing) state_->io.run_one();
}

int websocket_reader::fd() const {
  return state_->link.next_layer().native_handle();
}

}  // namespace troupe::net
