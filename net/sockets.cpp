#include "net/sockets.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cerrno>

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

void turn_on(int socket, int level, int option) {
  const int on = 1;
  if (::setsockopt(socket, level, option, &on, sizeof on) != 0) throw_errno("cannot set a socket's option");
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

descriptor listen_loopback(std::uint16_t port) {
  descriptor socket = new_socket(AF_INET, SOCK_NONBLOCK);
  turn_on(socket.get(), SOL_SOCKET, SO_REUSEADDR);
  turn_on(socket.get(), IPPROTO_TCP, TCP_NODELAY);  // Accepted sockets inherit it.
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
      ::listen(socket.get(), SOMAXCONN) == 0) {
    return socket;
  }
  if (errno == EADDRINUSE) throw input_error(fmt::format("another process listens on 127.0.0.1:{}", port));
  throw_errno(fmt::format("cannot listen on 127.0.0.1:{}", port));
}

std::uint16_t local_port(int socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  if (::getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size) != 0)
    throw_errno("cannot name a socket");
  return ntohs(address.sin_port);
}

uid_t peer_uid(int socket) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0)
    throw_errno("cannot name a peer");
  return credentials.uid;
}

}  // namespace troupe::net
