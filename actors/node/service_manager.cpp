#include "actors/node/service_manager.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <cstdlib>
#include <string_view>

#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"

namespace troupe::actors::node {

void report_ready() {
  const char* named = std::getenv("NOTIFY_SOCKET");
  if (named == nullptr) return;
  sockaddr_un manager{.sun_family = AF_UNIX};
  const std::size_t length = std::string_view(named).copy(manager.sun_path, sizeof manager.sun_path);
  // An abstract name.
  if (manager.sun_path[0] == '@') manager.sun_path[0] = '\0';
  constexpr std::string_view message = "READY=1\n";
  const descriptor socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (::sendto(socket.get(), message.data(), message.size(), 0, reinterpret_cast<const sockaddr*>(&manager),
               static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + length)) < 0)
    throw_errno(fmt::format("cannot reach the service manager at {}", named));
}

}  // namespace troupe::actors::node
