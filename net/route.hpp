#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/system/fields.hpp"

// How one node reaches another. The admin's names decide; an address proves nothing, since two sites may both
// use 192.168.2.4.
namespace troupe::net {

/// Addresses are "host:port". All but the first may be empty.
struct contact {
  std::string address;
  /// PRIVATE_NETWORK_NAME.
  std::string network;
  /// For nodes of that network.
  std::string private_address;
  /// CCB_ADDRESS. A node that has one cannot be dialled from outside its network.
  std::string broker;

  bool is_public() const { return broker.empty(); }
  friend bool operator==(const contact&, const contact&) = default;
  TROUPE_FIELDS(address, network, private_address, broker)
};

enum class route_kind : std::uint8_t { direct, same_network, dial_back, relay };

/// "direct", "same-network", "dial-back" or "relay".
std::string_view to_string(route_kind kind);

struct route {
  route_kind kind = route_kind::direct;
  /// What the caller dials: the target, or else its broker.
  std::string address;

  friend bool operator==(const route&, const route&) = default;
  TROUPE_FIELDS(kind, address)
};

route choose_route(const contact& caller, const contact& target);

/// The route if the two are in different networks, whatever their names say.
route route_from_outside(const contact& caller, const contact& target);

/// Why `choose_route` decides as it does, for people.
std::string explain_route(const contact& caller, const contact& target);

}  // namespace troupe::net

MSGPACK_ADD_ENUM(troupe::net::route_kind)
