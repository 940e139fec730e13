#include "net/sockets.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>

#include "net/interfaces.hpp"
#include "runtime/system/error.hpp"

namespace troupe::net {
namespace {

descriptor new_socket(int family, int flags) {
  descriptor socket(::socket(family, SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
  if (!socket) throw_errno("cannot create a socket");
  return socket;
}

/// Calls bind or connect, and returns 0 or the errno. A long path is reached through its open folder.
int at_unix_address(decltype(::connect) operation, int socket, const std::filesystem::path& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string name = path;
  descriptor folder;
  if (name.size() >= sizeof address.sun_path) {
    folder = descriptor(::open(path.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!folder) return errno;
    name = fmt::format("/proc/self/fd/{}/{}", folder.get(), path.filename().native());
  }
  if (name.size() >= sizeof address.sun_path) return ENAMETOOLONG;
  name.copy(address.sun_path, name.size());
  const auto* generic = reinterpret_cast<const sockaddr*>(&address);
  return TEMP_FAILURE_RETRY(operation(socket, generic, sizeof address)) == 0 ? 0 : errno;
}

void set_option(int socket, int level, int option, const auto& value) {
  if (::setsockopt(socket, level, option, &value, sizeof value) != 0)
    throw_errno("cannot set a socket's option");
}

sockaddr_in ipv4_endpoint(const std::string& address, std::uint16_t port) {
  sockaddr_in endpoint{.sin_family = AF_INET, .sin_port = htons(port)};
  if (::inet_pton(AF_INET, address.c_str(), &endpoint.sin_addr) != 1)
    throw input_error(address + " is not an IPv4 address");
  return endpoint;
}

std::string dotted(const sockaddr_in& endpoint) {
  std::array<char, INET_ADDRSTRLEN> text{};
  return ::inet_ntop(AF_INET, &endpoint.sin_addr, text.data(), text.size());
}

sockaddr_in own_end(int socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  if (::getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size) != 0)
    throw_errno("cannot name a socket");
  return address;
}

}  // namespace

descriptor connect_unix(const std::filesystem::path& path) {
  descriptor socket = new_socket(AF_UNIX, 0);
  const int error = at_unix_address(::connect, socket.get(), path);
  if (error == ENOENT || error == ECONNREFUSED) return {};
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot connect to " + path.string());
  return socket;
}

descriptor listen_unix(const std::filesystem::path& path) {
  if (std::filesystem::is_socket(path)) {
    if (connect_unix(path)) throw input_error(fmt::format("another process listens on {}", path.native()));
    std::filesystem::remove(path);
  }
  descriptor socket = new_socket(AF_UNIX, SOCK_NONBLOCK);
  const auto failure = "cannot listen on " + path.string();
  if (const int error = at_unix_address(::bind, socket.get(), path)) {
    throw std::system_error(error, std::generic_category(), failure);
  }
  if (::chmod(path.c_str(), 0666) != 0 || ::listen(socket.get(), SOMAXCONN) != 0) throw_errno(failure);
  return socket;
}

descriptor listen_tcp(const std::string& address, std::uint16_t port) {
  descriptor socket = new_socket(AF_INET, SOCK_NONBLOCK);
  set_option(socket.get(), SOL_SOCKET, SO_REUSEADDR, 1);
  set_option(socket.get(), IPPROTO_TCP, TCP_NODELAY, 1);  // Accepted sockets inherit it.
  const sockaddr_in wanted = ipv4_endpoint(address, port);
  if (::bind(socket.get(), reinterpret_cast<const sockaddr*>(&wanted), sizeof wanted) == 0 &&
      ::listen(socket.get(), SOMAXCONN) == 0) {
    return socket;
  }
  if (errno == EADDRINUSE) throw input_error(fmt::format("another process listens on {}:{}", address, port));
  if (errno == EADDRNOTAVAIL) throw input_error(fmt::format("{} is not an address of this machine", address));
  throw_errno(fmt::format("cannot listen on {}:{}", address, port));
}

descriptor connect_tcp(const std::string& host, std::uint16_t port, std::chrono::seconds patience) {
  const std::vector<std::string> addresses = look_up_host(host);
  if (addresses.empty()) throw input_error("cannot find the address of " + host);
  int error = 0;
  for (const std::string& address : addresses) {
    descriptor socket = new_socket(AF_INET, 0);
    const timeval limit{.tv_sec = patience.count()};
    for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO}) set_option(socket.get(), SOL_SOCKET, option, limit);
    const sockaddr_in target = ipv4_endpoint(address, port);
    if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&target), sizeof target) == 0)
      return socket;
    error = errno == EINPROGRESS ? ETIMEDOUT : errno;
  }
  throw std::system_error(error, std::generic_category(), fmt::format("cannot connect to {}:{}", host, port));
}

std::string confirmed_name_of(const std::string& address) {
  const sockaddr_in endpoint = ipv4_endpoint(address, 0);
  std::array<char, NI_MAXHOST> name{};
  const bool found = ::getnameinfo(reinterpret_cast<const sockaddr*>(&endpoint), sizeof endpoint, name.data(),
                                   name.size(), nullptr, 0, NI_NAMEREQD) == 0;
  return found && std::ranges::count(look_up_host(name.data()), address) > 0 ? name.data() : "";
}

std::uint16_t local_port(int socket) {
  return ntohs(own_end(socket).sin_port);
}

std::string local_address(int socket) {
  return dotted(own_end(socket));
}

std::string peer_address(int socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  return ::getpeername(socket, reinterpret_cast<sockaddr*>(&address), &size) == 0 ? dotted(address) : "";
}

uid_t peer_uid(int socket) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0)
    throw_errno("cannot name a peer");
  return credentials.uid;
}

}  // namespace troupe::net
