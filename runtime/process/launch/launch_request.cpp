#include "runtime/process/launch/launch_request.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "runtime/system/codec.hpp"

namespace troupe::process {
namespace {

constexpr std::size_t largest_launch_packet = 8192;

/// Bytes with room for one descriptor. It points into itself, and stays where it is made.
struct launch_packet {
  explicit launch_packet(std::string& bytes) : content{bytes.data(), bytes.size()} {
    header.msg_iov = &content;
    header.msg_iovlen = 1;
    header.msg_control = rights.data();
    header.msg_controllen = rights.size();
  }

  iovec content;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> rights{};
  msghdr header{};
};

}  // namespace

int send_launch(int control, const launch_request& request, int socket) {
  std::string bytes = encode(request);
  if (bytes.size() > largest_launch_packet) return ENAMETOOLONG;
  launch_packet packet(bytes);
  cmsghdr* rights = CMSG_FIRSTHDR(&packet.header);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(sizeof socket);
  std::memcpy(CMSG_DATA(rights), &socket, sizeof socket);
  if (socket < 0) packet.header.msg_controllen = 0;
  return ::sendmsg(control, &packet.header, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? errno : 0;
}

std::optional<received_launch> receive_launch(int control) {
  std::string bytes(largest_launch_packet, '\0');
  launch_packet packet(bytes);
  const ssize_t size = ::recvmsg(control, &packet.header, MSG_CMSG_CLOEXEC);
  if (size <= 0) return std::nullopt;
  int socket = -1;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&packet.header))
    std::memcpy(&socket, CMSG_DATA(rights), sizeof socket);
  bytes.resize(static_cast<std::size_t>(size));
  return received_launch{decode<launch_request>(bytes), descriptor(socket)};
}

}  // namespace troupe::process
