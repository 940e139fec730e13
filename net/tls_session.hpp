#pragma once

#include <openssl/bio.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "net/credentials.hpp"

namespace troupe::net {

/// One end of mutual TLS between two nodes. It touches no socket: bytes go in and come out, so the same
/// session runs over TCP, through a relay, or in memory.
class tls_session {
public:
  enum class side : std::uint8_t { dialling, answering };

  /// The dialling side has output at once.
  tls_session(const credentials& own, side which);

  /// Takes bytes from the peer, and appends what they say to `plain`. Throws std::runtime_error with the
  /// cause; the output then holds the alert that tells the peer.
  void decrypt(std::string_view wire, std::string& plain);

  /// Only once there is a `peer`.
  void encrypt(std::string_view plain);

  /// What is to be sent to the peer.
  std::string take_output();

  /// Empty until the handshake has succeeded at this end.
  std::optional<member> peer() const;

private:
  /// What OpenSSL reads from and writes to. Its own memory BIOs would copy each byte once more.
  struct ends {
    std::string_view input;
    std::string output;
  };

  static const BIO_METHOD* ends_method();

  std::unique_ptr<ends> ends_ = std::make_unique<ends>();
  std::unique_ptr<SSL, void (*)(SSL*)> ssl_;
};

}  // namespace troupe::net
