#pragma once

#include <fmt/format.h>

#include <cassert>
#include <limits>

#include "net/serving/websocket_connection.hpp"
#include "net/site_certificate.hpp"
#include "net/url.hpp"
#include "runtime/system/error.hpp"

namespace troupe::net::serving {

/// Absent or malformed is 0.
std::int64_t number_in(const auto& texts, std::string_view name) {
  const auto found = texts.find(name);
  return found == texts.end() ? 0 : to_integer(found->second).value_or(0);
}

inline party party_at(const peer& from) {
  return from.uid ? party{false, std::to_string(*from.uid)} : party{true, from.address};
}

inline response too_many(std::string_view cause) {
  response refusal = error_response(429, cause);
  refusal.headers["Retry-After"] = "1";
  return refusal;
}

/// Reads a request, waits for its answer, writes that, and only then looks at the next request.
class http_connection : public connection {
public:
  http_connection(listener& home, stream socket, peer from)
      : connection(home, party_at(from)), socket_(std::move(socket)), from_(std::move(from)) {}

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

  /// It reads nothing and waits for nothing, so that it takes no room.
  void turn_away() {
    response refusal =
        too_many(fmt::format("the gateway has its limit of {} connections, and nobody has more of them than "
                             "you (GATEWAY_MAX_CONNECTIONS)",
                             home_.options.max_connections));
    const std::string whole = head_of(refusal, std::ssize(refusal.body)) + refusal.body;
    ::send(socket_.native_handle(), whole.data(), whole.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    end();
  }

  void read_request() {
    forget_request();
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
    head_ = head_of(answer, owed_bytes_);
    if (parser_->get().method() == http::verb::head) {
      answer.body.clear();
      owed_bytes_ = 0;
    }
    version_ = answer.headers["ETag"];
    write_piece(std::move(answer.body));
  }

  std::shared_ptr<websocket_connection> upgrade(task closed) {
    auto upgraded = std::make_shared<websocket_connection>(home_, home_.guests.party_of(ticket),
                                                           std::move(socket_), std::move(closed));
    home_.add(upgraded);
    upgraded->accept(parser_->get());
    end();
    return upgraded;
  }

private:
  std::string head_of(response& answer, std::int64_t length) const {
    answer.headers["Content-Length"] = std::to_string(length);
    answer.headers.try_emplace("Content-Type", "application/json");
    answer.headers["Connection"] = keeps_alive_ ? "keep-alive" : "close";
    std::string head =
        fmt::format("HTTP/1.1 {} {}\r\n", answer.status,
                    http::obsolete_reason(http::int_to_status(static_cast<unsigned>(answer.status))));
    for (const auto& [name, value] : answer.headers) head += fmt::format("{}: {}\r\n", name, one_line(value));
    return head + "\r\n";
  }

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
    if (!is_stranger()) home_.guests.hold(ticket, body_.size());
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
    if (parser_->is_header_done()) return admit();
    if (!may_hold_request()) return refuse_for_memory();
    read_more([this] { read_head(); });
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
    if (!from_.uid) {
      const auto& user_of = home_.callbacks.user_of;
      home_.guests.reassign(ticket, is_stranger()
                                        ? party_at(from_)
                                        : party{false, user_of ? user_of(call_.caller) : call_.caller});
    }
    if (!may_hold_request()) return refuse_for_memory();
    if (!home_.guests.take_request(ticket, std::chrono::steady_clock::now())) {
      return respond(too_many(
          fmt::format("you send more than the limit of {} requests a second (GATEWAY_MAX_REQUEST_RATE)",
                      home_.options.shares.requests_a_second)));
    }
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
    if (!may_hold_request()) return refuse_for_memory();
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

  bool may_hold_request() {
    return home_.guests.hold(ticket, header_bytes_ + input_.size() + parser_->get().body().size());
  }

  void refuse_for_memory() {
    const crowd_limits& limits = home_.options.shares;
    const bool is_unknown = home_.guests.party_of(ticket).is_stranger;
    respond(too_many(fmt::format("{} requests and answers under way fill their limit of {} bytes",
                                 is_unknown ? "strangers'" : "your",
                                 is_unknown ? limits.bytes_of_strangers : limits.bytes_of_a_user)));
  }

  /// A connection that rests keeps nothing large.
  void forget_request() {
    parser_.reset();
    call_ = {};
    if (input_.capacity() > 2 * read_chunk_bytes) input_.shrink_to_fit();
    home_.guests.hold(ticket, 0);
  }

  /// Closing on unread input would reset the connection, and a client that is still sending would lose the
  /// answer.
  void linger() {
    socket_.finish_writing();
    input_.clear();
    forget_request();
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

/// While it is unanswered its connection neither reads nor times out, but it may have to make room for
/// another.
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
      if (const auto open = target.lock()) return open->respond(std::move(answer), std::move(sent));
      if (sent) sent();
    });
  }

  std::shared_ptr<websocket> upgrade(task closed) override {
    mark_answered();
    auto handle = std::make_shared<websocket_handle>(mail_);
    mail_->post([target = target_, handle, closed = std::move(closed)] {
      const auto open = target.lock();
      if (!open) return closed();
      handle->target = open->upgrade(closed);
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

inline void http_connection::deliver(call whole) {
  stop_waiting();
  whole.reply = std::make_shared<responder_handle>(
      home_.mail, std::static_pointer_cast<http_connection>(shared_from_this()));
  home_.callbacks.handle(std::move(whole));
}

}  // namespace troupe::net::serving
