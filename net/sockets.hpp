#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>

#include "runtime/system/file.hpp"

// Stream sockets, all close-on-exec, which Asio's own are not. Paths may be longer than a socket address.
namespace troupe::net {

/// Holds nothing if there is no socket at `path` or no process behind it.
descriptor connect_unix(const std::filesystem::path& path);

/// Listens without blocking, for every local user. Replaces a dead server's file; throws input_error at a
/// live one's.
descriptor listen_unix(const std::filesystem::path& path);

/// Its connections send each write at once. Throws input_error if the port is taken, or the address is not
/// ours.
descriptor listen_tcp(const std::string& address, std::uint16_t port);

/// Blocks, also to look the name up. Connecting, and each later read or write, gives up after `patience`.
descriptor connect_tcp(const std::string& host, std::uint16_t port, std::chrono::seconds patience);

/// The name of an IPv4 address, if that name leads back to it; otherwise empty. It may wait for DNS.
std::string confirmed_name_of(const std::string& address);

std::uint16_t local_port(int socket);
std::string local_address(int socket);
/// Empty once the connection is gone.
std::string peer_address(int socket);

/// The user at the other end of a Unix socket.
uid_t peer_uid(int socket);

}  // namespace troupe::net
