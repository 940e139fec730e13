#include "net/server.hpp"

#include <fmt/format.h>

#include <cassert>
#include <csignal>
#include <deque>
#include <limits>
#include <mutex>
#include <thread>
#include <unordered_set>

#include "net/served_stream.hpp"
#include "net/sockets.hpp"
#include "net/url.hpp"
#include "runtime/system/error.hpp"

// Everything here runs on the server's thread, except the two handles, which reach it through the inbox.
namespace troupe::net::serving {

using task = std::function<void()>;
using parsed_request = http::request<http::string_body>;

/// Silence is counted in ticks and not read off a clock: a server that was stopped for an hour sees one tick
/// when it goes on, and reads what its clients sent meanwhile.
constexpr int ticks_of_patience = 6;

/// The way to the server's thread. It outlives the server, and then drops what it is given.
class inbox {
public:
  explicit inbox(asio::io_context& io) : io_(&io) {}

  void post(task work) {
    const std::scoped_lock lock(mutex_);
    if (io_ != nullptr) asio::post(*io_, std::move(work));
  }

  void seal() {
    const std::scoped_lock lock(mutex_);
    io_ = nullptr;
  }

private:
  std::mutex mutex_;
  asio::io_context* io_;
};

class connection;

/// Accepts clients on one socket, and owns their connections.
class listener {
public:
  listener(asio::io_context& io, descriptor socket, int family, const server_options& server_options,
           std::shared_ptr<inbox> server_inbox)
      : options(server_options),
        mail(std::move(server_inbox)),
        io_(io),
        family_(family),
        socket_(adopt_socket(io, std::move(socket), family)),
        ticker_(io.get_executor()) {}

  void await_clients();
  void add(std::shared_ptr<connection> client);
  void remove(const std::shared_ptr<connection>& client);
  int native_handle() { return socket_.native_handle(); }

  const server_options& options;
  std::shared_ptr<inbox> mail;
  server_callbacks callbacks;

private:
  void accept_clients();
  void await_tick();

  using clock = std::chrono::steady_clock;
  asio::io_context& io_;
  int family_;
  stream socket_;
  asio::basic_waitable_timer<clock, asio::wait_traits<clock>, asio::io_context::executor_type> ticker_;
  std::unordered_set<std::shared_ptr<connection>> clients_;
  bool accepting_ = false;
  bool ticking_ = false;
};

class connection : public std::enable_shared_from_this<connection> {
public:
  explicit connection(listener& home) : home_(home) {}
  virtual ~connection() = default;

  virtual void tick() {
    if (ticks_left_ && (*ticks_left_)-- == 0) end();
  }

protected:
  /// Closes the socket, which fails whatever is under way on it.
  virtual void close_socket() = 0;

  void end() {
    if (std::exchange(ended_, true)) return;
    close_socket();
    home_.remove(shared_from_this());
  }

  void wait_for_client() { ticks_left_ = ticks_of_patience; }
  void stop_waiting() { ticks_left_.reset(); }

  /// A handler that goes on with `next`, or ends the connection if the operation failed.
  on_bytes then(std::function<void(std::size_t)> next) {
    return [self = shared_from_this(), next = std::move(next)](error_code error, std::size_t count) {
      if (error) self->end();
      if (!self->ended_) next(count);
    };
  }

  on_done then_simply(task next) {
    return [handler = then([next = std::move(next)](std::size_t) { next(); })](error_code error) {
      handler(error, 0);
    };
  }

  listener& home_;
  bool ended_ = false;

private:
  std::optional<int> ticks_left_;
};

class websocket_connection : public connection {
public:
  websocket_connection(listener& home, served_stream socket, task closed)
      : connection(home), link_(std::move(socket)), closed_(std::move(closed)) {}

  void accept(const parsed_request& upgrade) {
    link_.auto_fragment(false);
    link_.read_message_max(read_chunk_bytes);
    wait_for_client();
    link_.async_accept(upgrade, then_simply([this] {
                         stop_waiting();
                         ignore_messages();
                         write_next();
                       }));
  }

  void send(std::vector<std::string> texts, task written) {
    if (ended_ || closing_) return;
    batches_.push_back({std::move(texts), std::move(written)});
    if (!busy_) write_next();
  }

  void close() {
    if (ended_ || std::exchange(closing_, true)) return;
    wait_for_client();
    if (!busy_) write_next();
  }

  /// Pings keep an idle connection known to whatever lies between, and fail once the peer is gone.
  void tick() override {
    connection::tick();
    if (ended_ || busy_ || ++idle_ticks_ < ticks_of_patience / 2) return;
    busy_ = true;
    link_.async_ping({}, then_simply([this] { write_next(); }));
  }

private:
  struct batch {
    std::vector<std::string> texts;
    task written;
    std::size_t sent = 0;
  };

  /// Reading is also what answers the client's pings and its close.
  void ignore_messages() {
    ignored_.clear();
    link_.async_read(ignored_, then([this](std::size_t) { ignore_messages(); }));
  }

  void write_next() {
    idle_ticks_ = 0;
    for (; !batches_.empty() && batches_.front().sent == batches_.front().texts.size();
         batches_.pop_front()) {
      if (batches_.front().written) batches_.front().written();
    }
    busy_ = !batches_.empty() || closing_;
    if (closing_) wait_for_client();
    if (!batches_.empty()) {
      const std::string& text = batches_.front().texts[batches_.front().sent++];
      link_.async_write(asio::buffer(text), then([this](std::size_t) { write_next(); }));
    } else if (closing_) {
      link_.async_close(boost::beast::websocket::close_code::normal, then_simply([this] { end(); }));
    }
  }

  void close_socket() override {
    link_.next_layer().close();
    closed_();
  }

  websocket_over<served_stream> link_;
  task closed_;
  flat_buffer ignored_;
  std::deque<batch> batches_;
  /// Whether the handshake or a write is under way.
  bool busy_ = true;
  bool closing_ = false;
  int idle_ticks_ = 0;
};

/// Reads a request, waits for its answer, writes that, and only then looks at the next request.
class http_connection : public connection {
public:
  http_connection(listener& home, stream socket, peer from)
      : connection(home), socket_(std::move(socket)), from_(std::move(from)) {}

  void start() {
    if (from_.uid || !home_.options.tls) return read_request();
    wait_for_client();
    socket_.detect_tls(
        home_.options.tls->gateway_context(),
        [&callbacks = home_.callbacks, from = from_](const std::string& cause) {
          if (callbacks.handshake_failed) callbacks.handshake_failed(from, cause);
        },
        then_simply([this] {
          from_.secure = socket_.is_secure();
          read_request();
        }));
  }

  void read_request() {
    parser_.emplace();
    parser_->header_limit(home_.options.max_header_bytes);
    parser_->body_limit(std::numeric_limits<std::uint64_t>::max());  // Until the caller is known.
    header_bytes_ = 0;
    wait_for_client();
    read_head();
  }

  void respond(response answer, task sent = {}) {
    sent_ = std::move(sent);
    const bool keep = parser_->is_done() && parser_->keep_alive();
    answer.headers.try_emplace("Content-Type", "application/json");
    answer.headers["Connection"] = keep ? "keep-alive" : "close";
    head_ = fmt::format("HTTP/1.1 {} {}\r\nContent-Length: {}\r\n", answer.status,
                        http::obsolete_reason(http::int_to_status(static_cast<unsigned>(answer.status))),
                        answer.body.size());
    for (const auto& [name, value] : answer.headers)
      head_ += fmt::format("{}: {}\r\n", name, one_line(value));
    head_ += "\r\n";
    if (parser_->get().method() != http::verb::head) body_ = std::move(answer.body);
    write_from(0, [this, keep] {
      report_sent();
      keep ? read_request() : linger();
    });
  }

  std::shared_ptr<websocket_connection> upgrade(task closed) {
    auto upgraded = std::make_shared<websocket_connection>(home_, std::move(socket_), std::move(closed));
    home_.add(upgraded);
    upgraded->accept(parser_->get());
    end();
    return upgraded;
  }

private:
  void read_head() {
    const auto before = input_.size();
    const error_code error = parse();
    header_bytes_ += before - input_.size();
    const auto pending = parser_->is_header_done() ? 0 : input_.size();
    if (error == http::error::header_limit || header_bytes_ + pending > home_.options.max_header_bytes) {
      return respond(
          error_response(431, fmt::format("the request's head is too large; the limits are {} bytes "
                                          "in all and 64 KiB for a header",
                                          home_.options.max_header_bytes)));
    }
    if (error && error != http::error::need_more) return refuse_malformed(error);
    if (!parser_->is_header_done()) return read_more([this] { read_head(); });
    admit();
  }

  void admit() {
    if (!from_.uid && !from_.secure && !from_.address.starts_with("127.")) {
      return respond(error_response(403, "plain HTTP is served on loopback only; use https"));
    }
    const parsed_request& head = parser_->get();
    call_ = {.from = from_, .wants_websocket = boost::beast::websocket::is_upgrade(head)};
    try {
      auto [path, query] = parse_target(head.target());
      call_.message = {std::string(head.method_string()), std::move(path), std::move(query),
                       to_header_map(head)};
    } catch (const input_error& error) {
      return respond(error_response(400, error.what()));
    }
    auto verdict = home_.callbacks.admit(call_.message, from_);
    if (auto* refusal = std::get_if<response>(&verdict)) return respond(std::move(*refusal));
    call_.caller = std::get<std::string>(std::move(verdict));

    if (parser_->content_length().value_or(0) > body_limit()) return refuse_large_body();
    parser_->body_limit(body_limit());
    if (parser_->is_done() || !iequals(head[http::field::expect], "100-continue")) return read_body();
    head_ = "HTTP/1.1 100 Continue\r\n\r\n";
    write_from(0, [this] { read_body(); });
  }

  void read_body() {
    error_code error;
    while (!error && !parser_->is_done()) error = parse();
    if (!error) return deliver();
    if (error == http::error::body_limit) return refuse_large_body();
    // What the parser has not taken is an unfinished chunk header or trailer.
    if (error != http::error::need_more || input_.size() > home_.options.max_header_bytes) {
      return refuse_malformed(error);
    }
    wait_for_client();
    read_more([this] { read_body(); });
  }

  void deliver();

  error_code parse() {
    if (input_.size() == 0) return http::error::need_more;
    error_code error;
    try {
      input_.consume(parser_->put(input_.data(), error));
    } catch (const std::length_error&) {
      return http::error::header_limit;  // Beast holds no field of more than 64 KiB.
    }
    return error;
  }

  void refuse_malformed(error_code cause) {
    respond(error_response(400, "the request is not valid HTTP: " + cause.message()));
  }

  std::uint64_t body_limit() const {
    const bool stranger = !from_.uid && call_.caller.empty();
    return stranger ? home_.options.max_stranger_body_bytes : home_.options.max_body_bytes;
  }

  void refuse_large_body() {
    respond(error_response(413, fmt::format("the body is larger than the limit of {} bytes", body_limit())));
  }

  /// Closing on unread input would reset the connection, and a client that is still sending would lose the
  /// answer.
  void linger() {
    socket_.finish_writing();
    parser_.reset();
    wait_for_client();
    discard_input();
  }

  void discard_input() {
    input_.clear();
    read_more([this] { discard_input(); });
  }

  void read_more(task next) {
    socket_.async_read_some(input_.prepare(read_chunk_bytes),
                            then([this, next = std::move(next)](std::size_t count) {
                              input_.commit(count);
                              next();
                            }));
  }

  /// Writes `head_` and `body_`, less the first `offset` bytes.
  void write_from(std::size_t offset, const task& next) {
    if (offset == head_.size() + body_.size()) {
      std::string().swap(body_);
      return next();
    }
    wait_for_client();
    const auto in_head = std::min(offset, head_.size());
    const std::array rest{asio::const_buffer(asio::buffer(head_)) + in_head,
                          asio::const_buffer(asio::buffer(body_)) + (offset - in_head)};
    socket_.async_write_some(
        rest, then([this, offset, next](std::size_t count) { write_from(offset + count, next); }));
  }

  void report_sent() {
    if (const task sent = std::exchange(sent_, {})) sent();
  }

  void close_socket() override {
    socket_.close();
    report_sent();
  }

  served_stream socket_;
  peer from_;
  flat_buffer input_;
  std::optional<http::request_parser<http::string_body>> parser_;
  std::size_t header_bytes_ = 0;
  call call_;
  std::string head_;
  std::string body_;
  task sent_;
};

class websocket_handle : public websocket, public std::enable_shared_from_this<websocket_handle> {
public:
  explicit websocket_handle(std::shared_ptr<inbox> mail) : mail_(std::move(mail)) {}

  void send(std::vector<std::string> texts, task written) override {
    mail_->post(
        [self = shared_from_this(), texts = std::move(texts), written = std::move(written)]() mutable {
          if (const auto open = self->target.lock()) open->send(std::move(texts), std::move(written));
        });
  }

  void close() override {
    mail_->post([self = shared_from_this()] {
      if (const auto open = self->target.lock()) open->close();
    });
  }

  std::weak_ptr<websocket_connection> target;

private:
  std::shared_ptr<inbox> mail_;
};

/// While it is unanswered its connection neither reads nor times out, so only the server's end removes that.
class responder_handle : public responder {
public:
  responder_handle(std::shared_ptr<inbox> mail, std::weak_ptr<http_connection> target)
      : mail_(std::move(mail)), target_(std::move(target)) {}

  ~responder_handle() override {
    if (!answered_) responder_handle::respond(error_response(500, "the server dropped the request"), {});
  }

  void respond(response answer, task sent) override {
    mark_answered();
    mail_->post([target = target_, answer = std::move(answer), sent = std::move(sent)]() mutable {
      target.lock()->respond(std::move(answer), std::move(sent));
    });
  }

  std::shared_ptr<websocket> upgrade(task closed) override {
    mark_answered();
    auto handle = std::make_shared<websocket_handle>(mail_);
    mail_->post([target = target_, handle, closed = std::move(closed)] {
      handle->target = target.lock()->upgrade(closed);
    });
    return handle;
  }

private:
  void mark_answered() {
    assert(!answered_);
    answered_ = true;
  }

  std::shared_ptr<inbox> mail_;
  std::weak_ptr<http_connection> target_;
  bool answered_ = false;
};

void http_connection::deliver() {
  stop_waiting();
  call_.message.body = std::move(parser_->get().body());
  call_.reply = std::make_shared<responder_handle>(
      home_.mail, std::static_pointer_cast<http_connection>(shared_from_this()));
  home_.callbacks.handle(std::move(call_));
}

void listener::await_clients() {
  if (accepting_ || clients_.size() >= options.max_connections) return;
  accepting_ = true;
  socket_.async_wait(stream::wait_read, on_done([this](error_code) {
                       accepting_ = false;
                       accept_clients();
                     }));
}

void listener::accept_clients() {
  while (clients_.size() < options.max_connections) {
    descriptor accepted(::accept4(socket_.native_handle(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!accepted && errno == EAGAIN) return await_clients();
    if (!accepted) return await_tick();  // Out of descriptors, most likely. Trying again at once would spin.
    const peer from =
        family_ == AF_UNIX ? peer{peer_uid(accepted.get())} : peer{.address = peer_address(accepted.get())};
    const auto client =
        std::make_shared<http_connection>(*this, adopt_socket(io_, std::move(accepted), family_), from);
    add(client);
    client->start();
  }
}

void listener::add(std::shared_ptr<connection> client) {
  clients_.insert(std::move(client));
  await_tick();
}

void listener::remove(const std::shared_ptr<connection>& client) {
  clients_.erase(client);
  await_clients();
}

void listener::await_tick() {
  if (std::exchange(ticking_, true)) return;
  ticker_.expires_after(options.patience / ticks_of_patience);
  ticker_.async_wait(on_done([this](error_code) {
    ticking_ = false;
    for (const auto& client : std::vector(clients_.begin(), clients_.end())) client->tick();
    await_clients();
    if (!clients_.empty()) await_tick();
  }));
}

}  // namespace troupe::net::serving

namespace troupe::net {

struct server::state {
  explicit state(server_options given) : options(std::move(given)) {
    listeners.emplace_back(io, listen_tcp(options.interface, options.port), AF_INET, options, mail);
    options.port = local_port(listeners.front().native_handle());
    if (options.interface != "127.0.0.1" && options.interface != "0.0.0.0")
      listeners.emplace_back(io, listen_tcp("127.0.0.1", options.port), AF_INET, options, mail);
    listeners.emplace_back(io, listen_unix(options.socket), AF_UNIX, options, mail);
  }

  server_options options;
  asio::io_context io{1};
  std::shared_ptr<serving::inbox> mail = std::make_shared<serving::inbox>(io);
  std::deque<serving::listener> listeners;
  std::thread thread;
};

server::server(server_options options) : state_(std::make_unique<state>(std::move(options))) {}

server::~server() {
  std::error_code ignored;
  std::filesystem::remove(state_->options.socket, ignored);
  // Behind the answers that are already on their way.
  state_->mail->post([this] { state_->io.stop(); });
  state_->mail->seal();
  if (state_->thread.joinable()) state_->thread.join();
}

std::uint16_t server::port() const {
  return state_->options.port;
}

void server::start(const server_callbacks& callbacks) {
  for (auto& each : state_->listeners) {
    each.callbacks = callbacks;
    each.await_clients();
  }
  state_->thread = std::thread([&io = state_->io] {
    // OpenSSL writes to a socket without MSG_NOSIGNAL.
    sigset_t broken_pipe;
    ::sigemptyset(&broken_pipe);
    ::sigaddset(&broken_pipe, SIGPIPE);
    ::pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
    const auto busy = asio::make_work_guard(io);
    io.run();
  });
}

}  // namespace troupe::net
