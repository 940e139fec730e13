#pragma once

#include <cstdint>
#include <filesystem>

#include "runtime/system/file.hpp"

// Stream sockets, all close-on-exec, which Asio's own are not. Paths may be longer than a socket address.
namespace troupe::net {

/// Holds nothing if there is no socket at `path` or no process behind it.
descriptor connect_unix(const std::filesystem::path& path);

/// Listens without blocking, for every local user. Replaces a dead server's file; throws input_error at a
/// live one's.
descriptor listen_unix(const std::filesystem::path& path);

/// Listens on 127.0.0.1 without blocking. Throws input_error if the port is taken.
descriptor listen_loopback(std::uint16_t port);

std::uint16_t local_port(int socket);

/// The user at the other end of a Unix socket.
uid_t peer_uid(int socket);

}  // namespace troupe::net
