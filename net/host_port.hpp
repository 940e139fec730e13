#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace troupe::net {

inline constexpr std::uint16_t default_node_port = 9618;

/// Where a node listens for other nodes.
struct host_port {
  /// A name or an IPv4 address.
  std::string host;
  std::uint16_t port = default_node_port;
};

/// Reads "host", "host:port" and "<host:port>", each with or without HTCondor's "?sock=..." after it. Throws
/// input_error.
host_port parse_host_port(std::string_view text);

/// "host:port", in lower case.
std::string to_string(const host_port& address);

}  // namespace troupe::net
