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
#include "net/site_certificate.hpp"
#include "net/sockets.hpp"
#include "net/url.hpp"
#include "runtime/system/error.hpp"

// Everything here runs on the server's thread, except the two handles, which reach it through the inbox.
namespace troupe::net::serving {

using task = std::function<void()>;

/// A body that grows as it arrives. Beast's string_body reserves all that the head announces.
struct growing_body {
  using value_type = std::string;

  class reader {
  public:
    template <class Head>
    reader(Head& /*head*/, value_type& body) : body_(body) {}

    void init(const boost::optional<std::uint64_t>& /*length*/, error_code& error) { error.clear(); }
    void finish(error_code& error) { error.clear(); }

    std::size_t put(asio::const_buffer bytes, error_code& error) {
      body_.append(static_cast<const char*>(bytes.data()), bytes.size());
      error.clear();
      return bytes.size();
    }

  private:
    value_type& body_;
  };
};

using parsed_request = http::request<growing_body>;

/// Silence is counted in ticks and not read off a clock: a server that was stopped for an hour sees one tick
/// when it goes on, and reads what its clients sent meanwhile.
constexpr int ticks_of_patience = 6;

constexpr std::size_t longest_websocket_message = std::size_t{4} << 20;

using timer =
    asio::basic_waitable_timer<std::chrono::steady_clock, asio::wait_traits<std::chrono::steady_clock>,
                               asio::io_context::executor_type>;

/// Absent or malformed is 0.
std::int64_t number_in(const auto& texts, std::string_view name) {
  const auto found = texts.find(name);
  return found == texts.end() ? 0 : to_integer(found->second).value_or(0);
}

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

  asio::io_context& io_;
  int family_;
  stream socket_;
  timer ticker_;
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
    link_.read_message_max(longest_websocket_message);
    wait_for_client();
    link_.async_accept(upgrade, then_simply([this] {
                         stop_waiting();
                         read_message();
                         write_next();
                       }));
  }

  void send(std::vector<std::string> texts, task written) {
    if (ended_ || closing_) return;
    batches_.push_back({std::move(texts), std::move(written)});
    if (!busy_) write_next();
  }

  void receive(std::function<void(std::string)> taken) {
    if (ended_) return;
    taken_ = std::move(taken);
    hand_over();
  }

  void pause(std::chrono::milliseconds length, task over) {
    if (ended_) return;
    pause_.expires_after(length);
    pause_.async_wait(then_simply(std::move(over)));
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
  void read_message() {
    link_.async_read(arriving_, then([this](std::size_t) {
                       has_message_ = true;
                       hand_over();
                     }));
  }

  void hand_over() {
    if (!has_message_ || !taken_) return;
    has_message_ = false;
    const flat_buffer whole = std::exchange(arriving_, {});
    std::exchange(taken_, {})({static_cast<const char*>(whole.data().data()), whole.size()});
    read_message();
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
    pause_.cancel();
    taken_ = {};
    closed_();
  }

  websocket_over<served_stream> link_;
  task closed_;
  timer pause_{link_.get_executor()};
  flat_buffer arriving_;
  bool has_message_ = false;
  std::function<void(std::string)> taken_;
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
    const auto context = home_.options.tls->gateway_context();
    if (home_.options.certificate) home_.options.certificate->offer_beside(context.get());
    socket_.detect_tls(
        context,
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
    if (owed_bytes_ > 0) return continue_download(std::move(answer));
    if (std::exchange(awaits_piece_, false) && answer.status / 100 == 2) {
      report_sent();
      return read_body();
    }
    keeps_alive_ = parser_->is_done() && parser_->keep_alive();
    owed_bytes_ = std::max(number_in(answer.headers, "Content-Length"), std::ssize(answer.body));
    answer.headers["Content-Length"] = std::to_string(owed_bytes_);
    answer.headers.try_emplace("Content-Type", "application/json");
    answer.headers["Connection"] = keeps_alive_ ? "keep-alive" : "close";
    head_ = fmt::format("HTTP/1.1 {} {}\r\n", answer.status,
                        http::obsolete_reason(http::int_to_status(static_cast<unsigned>(answer.status))));
    for (const auto& [name, value] : answer.headers)
      head_ += fmt::format("{}: {}\r\n", name, one_line(value));
    head_ += "\r\n";
    if (parser_->get().method() == http::verb::head) {
      answer.body.clear();
      owed_bytes_ = 0;
    }
    version_ = answer.headers["ETag"];
    write_piece(std::move(answer.body));
  }

  std::shared_ptr<websocket_connection> upgrade(task closed) {
    auto upgraded = std::make_shared<websocket_connection>(home_, std::move(socket_), std::move(closed));
    home_.add(upgraded);
    upgraded->accept(parser_->get());
    end();
    return upgraded;
  }

private:
  /// The head has promised a length, so all that can tell the client of a failure is a short body.
  void continue_download(response piece) {
    if (piece.status != 200 || piece.body.empty() || std::ssize(piece.body) > owed_bytes_ ||
        piece.headers["ETag"] != version_) {
      return end();
    }
    head_.clear();
    write_piece(std::move(piece.body));
  }

  void write_piece(std::string bytes) {
    body_ = std::move(bytes);
    owed_bytes_ -= std::ssize(body_);
    write_from(0, [this, size = std::ssize(body_)] {
      report_sent();
      if (owed_bytes_ == 0) return keeps_alive_ ? read_request() : linger();
      move_offset(size);
      call_.message.query["length"] = std::to_string(owed_bytes_);
      deliver(call_);
    });
  }

  void move_offset(std::int64_t bytes) {
    query_map& query = call_.message.query;
    const std::int64_t room = std::numeric_limits<std::int64_t>::max() - bytes;
    query["offset"] = std::to_string(std::min(number_in(query, "offset"), room) + bytes);
  }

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
    const auto& is_upload = home_.callbacks.is_upload;
    is_upload_ = !is_stranger() && is_upload && is_upload(call_.message);

    if (parser_->content_length().value_or(0) > body_limit()) return refuse_large_body();
    parser_->body_limit(body_limit());
    if (parser_->is_done() || !iequals(head[http::field::expect], "100-continue")) return read_body();
    head_ = "HTTP/1.1 100 Continue\r\n\r\n";
    write_from(0, [this] { read_body(); });
  }

  void read_body() {
    error_code error;
    while (!error && !parser_->is_done()) error = parse();
    if (!error) return deliver_body();
    if (error == http::error::body_limit) return refuse_large_body();
    // What the parser has not taken is an unfinished chunk header or trailer.
    if (error != http::error::need_more || input_.size() > home_.options.max_header_bytes) {
      return refuse_malformed(error);
    }
    if (is_upload_ && parser_->get().body().size() >= piece_bytes) return deliver_body();
    wait_for_client();
    read_more([this] { read_body(); });
  }

  void deliver_body() {
    call piece = call_;
    piece.message.body = std::exchange(parser_->get().body(), {});
    awaits_piece_ = !parser_->is_done();
    if (awaits_piece_) {
      piece.message.query["more"] = "true";
      move_offset(std::ssize(piece.message.body));
    }
    deliver(std::move(piece));
  }

  void deliver(call whole);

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

  bool is_stranger() const { return !from_.uid && call_.caller.empty(); }

  std::uint64_t body_limit() const {
    if (is_upload_) return std::numeric_limits<std::uint64_t>::max();
    return is_stranger() ? home_.options.max_stranger_body_bytes : home_.options.max_body_bytes;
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
  std::optional<http::request_parser<growing_body>> parser_;
  std::size_t header_bytes_ = 0;
  /// Without its body and its responder.
  call call_;
  bool is_upload_ = false;
  /// The call under way has a piece of an upload, and not the last.
  bool awaits_piece_ = false;
  /// What is left of the answer's body, and the ETag that its pieces must have.
  std::int64_t owed_bytes_ = 0;
  std::string version_;
  bool keeps_alive_ = false;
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

  void receive(std::function<void(std::string)> taken) override {
    mail_->post([self = shared_from_this(), taken = std::move(taken)] {
      if (const auto open = self->target.lock()) open->receive(taken);
    });
  }

  void pause(std::chrono::milliseconds length, task over) override {
    mail_->post([self = shared_from_this(), length, over = std::move(over)] {
      if (const auto open = self->target.lock()) open->pause(length, over);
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

void http_connection::deliver(call whole) {
  stop_waiting();
  whole.reply = std::make_shared<responder_handle>(
      home_.mail, std::static_pointer_cast<http_connection>(shared_from_this()));
  home_.callbacks.handle(std::move(whole));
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
