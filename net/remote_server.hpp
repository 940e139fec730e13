#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace troupe::net {

/// A gateway that is reached over TCP, with a token.
struct remote_server {
  /// A name or an IPv4 address.
  std::string host;
  std::uint16_t port = 0;
  bool secure = true;
  /// PEM. Trusted beside the system's authorities; may be empty.
  std::string authority = {};
  std::string token = {};

  /// Reads `https://HOST[:PORT]`, `HOST:PORT` and, for loopback alone, `http://HOST:PORT`. Throws
  /// input_error.
  static remote_server at(std::string_view url);
  std::string url() const;
};

/// The authority that a server shows at the top of its chain, as PEM, or nothing if the system's authorities
/// vouch for the server. It proves nothing until its fingerprint has been compared. SIGPIPE must be ignored.
std::string offered_authority(const remote_server& server);

}  // namespace troupe::net
