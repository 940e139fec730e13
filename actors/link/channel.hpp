#pragma once

#include "actors/link/cipher.hpp"
#include "actors/link/frames.hpp"
#include "actors/link/sockets.hpp"

namespace troupe::actors::link {

/// Frames over TLS over one stream, be it a socket or a circuit through a broker.
class channel {
public:
  channel(streams& carrier, connection_id connection, std::unique_ptr<cipher> tls)
      : carrier_(&carrier), connection_(connection), tls_(std::move(tls)) {}

  connection_id connection() const { return connection_; }
  std::optional<net::member> peer() const { return tls_->peer(); }

  /// Throws a std::exception with the cause. `flush` then tells the peer.
  void feed(std::string_view wire);
  /// The frame lasts until the next call of either. Throws a std::exception for one that is too long.
  std::optional<frame> next_frame();

  /// Frames wait here, so that many share one TLS record and one system call.
  std::string& batch() { return batch_; }
  void flush();

  std::size_t backlog() const { return batch_.size() + carrier_->backlog(connection_); }
  void close() { carrier_->close(connection_); }

private:
  streams* carrier_;
  connection_id connection_;
  std::unique_ptr<cipher> tls_;
  std::string batch_;
  std::string received_;
  /// How much of `received_` has been handed out.
  std::size_t taken_ = 0;
};

}  // namespace troupe::actors::link
