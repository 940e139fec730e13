#pragma once

// In the product, only server.cpp and client.cpp include this.

#include <openssl/err.h>

#include <boost/asio/post.hpp>
#include <boost/beast/core/buffers_range.hpp>
#include <boost/beast/core/role.hpp>

#include "net/beast.hpp"
#include "net/credentials.hpp"
#include "net/openssl.hpp"

namespace troupe::net::serving {

/// A connection's socket, with or without TLS. It is one type, and hides its handlers' types, so that Beast's
/// sessions are compiled once. It must not be moved while an operation is under way.
class served_stream {
public:
  using executor_type = stream::executor_type;
  using failure_handler = std::function<void(std::string cause)>;

  explicit served_stream(stream socket) : socket_(std::move(socket)) {}

  /// For the end that dialled. `tls`, if there is one, has made its handshake.
  served_stream(stream socket, session_handle tls) : socket_(std::move(socket)), tls_(std::move(tls)) {
    socket_.native_non_blocking(true);
  }

  int native_handle() { return socket_.native_handle(); }
  executor_type get_executor() { return socket_.get_executor(); }

  /// Waits for the first byte, and answers with TLS if that begins a handshake.
  void detect_tls(const std::shared_ptr<SSL_CTX>& context, const failure_handler& handshake_failed,
                  const on_done& done) {
    handshake_failed_ = handshake_failed;
    // A mere wait may end while there is nothing to read.
    socket_.async_receive(asio::mutable_buffer(&first_byte_, 1), stream::message_peek,
                          on_bytes([=, this](error_code error, std::size_t) {
                            if (!error && first_byte_ == SSL3_RT_HANDSHAKE) error = start_tls(context.get());
                            done(error);
                          }));
  }

  bool is_secure() const { return tls_ != nullptr; }

  template <class Buffers, class Handler>
  void async_read_some(const Buffers& buffers, Handler&& handler) {
    read(first_of(buffers), hide_type(std::forward<Handler>(handler)));
  }

  template <class Buffers, class Handler>
  void async_write_some(const Buffers& buffers, Handler&& handler) {
    const std::vector<asio::const_buffer> parts(asio::buffer_sequence_begin(buffers),
                                                asio::buffer_sequence_end(buffers));
    write(parts, hide_type(std::forward<Handler>(handler)));
  }

  /// These two block.
  template <class Buffers>
  std::size_t read_some(const Buffers& buffers, error_code& error) {
    const auto into = first_of(buffers);
    if (!tls_ || into.size() == 0) return socket_.read_some(into, error);
    return insist(
        [&](std::size_t* count) { return SSL_read_ex(tls_.get(), into.data(), into.size(), count); }, error);
  }

  template <class Buffers>
  std::size_t write_some(const Buffers& buffers, error_code& error) {
    if (!tls_ || asio::buffer_size(buffers) == 0) return socket_.write_some(buffers, error);
    outgoing_.resize(std::min(asio::buffer_size(buffers), read_chunk_bytes));
    asio::buffer_copy(asio::buffer(outgoing_), buffers);
    return insist(
        [this](std::size_t* count) {
          return SSL_write_ex(tls_.get(), outgoing_.data(), outgoing_.size(), count);
        },
        error);
  }

  // Beast asks that the forms that throw be declared, and calls neither.
  template <class Buffers>
  std::size_t read_some(const Buffers& buffers);
  template <class Buffers>
  std::size_t write_some(const Buffers& buffers);

  /// Says that nothing more will be written.
  void finish_writing() {
    if (tls_) SSL_shutdown(tls_.get());
    ERR_clear_error();
    error_code ignored;
    socket_.shutdown(stream::shutdown_send, ignored);
  }

  void close() {
    error_code ignored;
    socket_.close(ignored);
  }

  // Beast finds these two by their names.
  friend void beast_close_socket(served_stream& link) { link.close(); }

  template <class Handler>
  friend void async_teardown(boost::beast::role_type, served_stream& link, Handler&& handler) {
    link.finish_writing();
    link.drain([kept = std::make_shared<std::decay_t<Handler>>(std::forward<Handler>(handler))](error_code) {
      (*kept)(error_code());
    });
  }

private:
  template <class Buffers>
  static asio::mutable_buffer first_of(const Buffers& buffers) {
    for (const asio::mutable_buffer each : boost::beast::buffers_range_ref(buffers)) {
      if (each.size() > 0) return each;
    }
    return {};
  }

  template <class Handler>
  static on_bytes hide_type(Handler&& handler) {
    if constexpr (std::is_same_v<std::decay_t<Handler>, on_bytes>) {
      return std::forward<Handler>(handler);
    } else {
      return [kept = std::make_shared<std::decay_t<Handler>>(std::forward<Handler>(handler))](
                 error_code error, std::size_t count) { (*kept)(error, count); };
    }
  }

  error_code start_tls(SSL_CTX* context) {
    tls_.reset(SSL_new(context));
    if (!tls_ || SSL_set_fd(tls_.get(), socket_.native_handle()) != 1) return asio::error::no_memory;
    SSL_set_accept_state(tls_.get());
    error_code error;
    socket_.native_non_blocking(true, error);
    return error;
  }

  void read(asio::mutable_buffer into, on_bytes done) {
    if (!tls_ || into.size() == 0) return socket_.async_read_some(into, std::move(done));
    persist(
        [=, this](std::size_t* count) { return SSL_read_ex(tls_.get(), into.data(), into.size(), count); },
        done);
  }

  void write(const std::vector<asio::const_buffer>& parts, on_bytes done) {
    const std::size_t size = asio::buffer_size(parts);
    if (!tls_ || size == 0) return socket_.async_write_some(parts, std::move(done));
    outgoing_.resize(std::min(size, read_chunk_bytes));
    asio::buffer_copy(asio::buffer(outgoing_), parts);
    persist(
        [this](std::size_t* count) {
          return SSL_write_ex(tls_.get(), outgoing_.data(), outgoing_.size(), count);
        },
        done);
  }

  /// Repeats a call of OpenSSL's whenever the socket is ready for it, until it succeeds or fails.
  void persist(const std::function<int(std::size_t*)>& call, const on_bytes& done) {
    // OpenSSL knows the descriptor's number, which may be another file's by now.
    if (!socket_.is_open()) return complete(done, asio::error::operation_aborted, 0);
    std::size_t count = 0;
    ERR_clear_error();
    const bool greeting = SSL_is_init_finished(tls_.get()) == 0;
    const int outcome = SSL_get_error(tls_.get(), call(&count));
    if (outcome == SSL_ERROR_NONE) return complete(done, {}, count);
    if (outcome == SSL_ERROR_WANT_READ || outcome == SSL_ERROR_WANT_WRITE) {
      return socket_.async_wait(
          outcome == SSL_ERROR_WANT_READ ? stream::wait_read : stream::wait_write,
          on_done([this, call, done](error_code error) { error ? done(error, 0) : persist(call, done); }));
    }
    if (greeting && outcome == SSL_ERROR_SSL && handshake_failed_)
      handshake_failed_(explain_failure(tls_.get()));
    complete(done, asio::error::eof, 0);
  }

  /// As `persist`, blocking.
  std::size_t insist(const std::function<int(std::size_t*)>& call, error_code& error) {
    error.clear();
    for (std::size_t count = 0; !error || error == asio::error::interrupted;) {
      error.clear();
      ERR_clear_error();
      const int outcome = SSL_get_error(tls_.get(), call(&count));
      if (outcome == SSL_ERROR_NONE) return count;
      if (outcome == SSL_ERROR_WANT_READ || outcome == SSL_ERROR_WANT_WRITE) {
        socket_.wait(outcome == SSL_ERROR_WANT_READ ? stream::wait_read : stream::wait_write, error);
      } else {
        error = asio::error::eof;
      }
    }
    return 0;
  }

  void complete(const on_bytes& done, error_code error, std::size_t count) {
    asio::post(get_executor(), std::function<void()>([done, error, count] { done(error, count); }));
  }

  /// Closing on unread input would reset the connection, and the client might lose the last message.
  void drain(const on_done& done) {
    outgoing_.resize(read_chunk_bytes);
    socket_.async_read_some(
        asio::mutable_buffer(outgoing_.data(), outgoing_.size()),
        on_bytes([this, done](error_code error, std::size_t) { error ? done(error) : drain(done); }));
  }

  stream socket_;
  session_handle tls_;
  failure_handler handshake_failed_;
  unsigned char first_byte_ = 0;
  /// OpenSSL wants the same bytes again when a write is repeated.
  std::string outgoing_;
};

}  // namespace troupe::net::serving
