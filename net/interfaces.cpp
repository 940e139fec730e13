#include "net/interfaces.hpp"

#include <arpa/inet.h>
#include <fnmatch.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <memory>
#include <system_error>

#include "net/host_port.hpp"
#include "net/sockets.hpp"
#include "runtime/system/error.hpp"

namespace troupe::net {

namespace {

descriptor aimed_socket(int type, const std::string& address, std::uint16_t port) {
  descriptor socket(::socket(AF_INET, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!socket) throw_errno("cannot create a socket");
  const sockaddr_in target{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {::inet_addr(address.c_str())}};
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&target), sizeof target) != 0 &&
      errno != EINPROGRESS) {
    throw_errno("cannot connect");
  }
  return socket;
}

std::string address_text(const sockaddr* address) {
  std::array<char, INET_ADDRSTRLEN> text{};
  return ::inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in*>(address)->sin_addr, text.data(),
                     text.size());
}

}  // namespace

bool is_ipv4(const std::string& text) {
  in_addr parsed{};
  return ::inet_pton(AF_INET, text.c_str(), &parsed) == 1;
}

std::vector<std::string> own_addresses(const std::string& pattern) {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) throw_errno("cannot list the network interfaces");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, ::freeifaddrs);
  const auto fits = [&](const char* text) { return ::fnmatch(pattern.c_str(), text, FNM_CASEFOLD) == 0; };
  std::vector<std::string> found;
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    if (!each->ifa_addr || each->ifa_addr->sa_family != AF_INET || (each->ifa_flags & IFF_UP) == 0) continue;
    std::string text = address_text(each->ifa_addr);
    if (fits(text.c_str()) || fits(each->ifa_name)) found.push_back(std::move(text));
  }
  std::ranges::stable_partition(found, [](const std::string& address) { return !is_loopback(address); });
  return found;
}

std::string address_toward(const std::string& target) {
  try {
    return local_address(aimed_socket(SOCK_DGRAM, target, default_node_port).get());
  } catch (const std::system_error&) {
    return {};
  }
}

descriptor begin_connect(const std::string& address, std::uint16_t port) {
  return aimed_socket(SOCK_STREAM, address, port);
}

std::vector<std::string> look_up_host(const std::string& host) {
  const addrinfo hints{.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (::getaddrinfo(host.c_str(), nullptr, &hints, &first) != 0) return {};
  std::vector<std::string> found;
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next)
    found.push_back(address_text(each->ai_addr));
  ::freeaddrinfo(first);
  return found;
}

}  // namespace troupe::net
