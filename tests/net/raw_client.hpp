#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <string>

#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"

namespace troupe::testing {

/// Bytes to and from a test's own server on loopback.
class raw_client {
public:
  explicit raw_client(std::uint16_t port) : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
      throw_errno("cannot connect");
  }

  raw_client& send(std::string_view bytes) {
    if (::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes))
      throw_errno("cannot send");
    return *this;
  }

  /// Up to and with `mark`, or all there was if the server closes first.
  std::string read_through(std::string_view mark) {
    std::string text;
    for (char byte = 0; !text.ends_with(mark) && ::read(socket_.get(), &byte, 1) == 1;) text += byte;
    return text;
  }

  void finish_writing() { ::shutdown(socket_.get(), SHUT_WR); }

  std::string read_to_end() { return read_all(socket_.get(), "the socket"); }

private:
  descriptor socket_;
};

}  // namespace troupe::testing
