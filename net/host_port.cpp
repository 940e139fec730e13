#include "net/host_port.hpp"

#include <fmt/format.h>

#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::net {

host_port parse_host_port(std::string_view text) {
  if (text.starts_with('<') && text.ends_with('>')) text = text.substr(1, text.size() - 2);
  text = text.substr(0, text.find('?'));
  const auto colon = text.find(':');
  if (text.starts_with('[') || colon != text.rfind(':'))
    throw input_error("links between nodes use IPv4 only");
  host_port address{to_lower(text.substr(0, colon))};
  if (address.host.empty() ||
      address.host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-._") != std::string::npos) {
    throw input_error("it must be a host, or host:port");
  }
  if (colon == std::string_view::npos) return address;
  const auto port = to_integer(text.substr(colon + 1));
  if (!port || *port < 0 || *port > UINT16_MAX) throw input_error("the port must be a number up to 65535");
  address.port = static_cast<std::uint16_t>(*port);
  return address;
}

std::string to_string(const host_port& address) {
  return fmt::format("{}:{}", address.host, address.port);
}

}  // namespace troupe::net
