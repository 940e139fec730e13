#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/system/file.hpp"

// This machine's IPv4 addresses, and the ways out of it.
namespace troupe::net {

inline constexpr const char* loopback_address = "127.0.0.1";

bool is_ipv4(const std::string& text);
inline bool is_loopback(std::string_view address) {
  return address.starts_with("127.");
}

/// Those of the interfaces that are up whose address or name fits `pattern`, in which `*` stands for any
/// text. Loopback comes last.
std::vector<std::string> own_addresses(const std::string& pattern);

/// The address that packets to `target` would come from. Empty if there is no route. It sends nothing.
std::string address_toward(const std::string& target);

/// A stream socket that has begun to connect. Throws std::system_error.
descriptor begin_connect(const std::string& address, std::uint16_t port);

/// The addresses of a host; none if it is unknown. It may wait for DNS.
std::vector<std::string> look_up_host(const std::string& host);

}  // namespace troupe::net
