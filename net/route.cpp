#include "net/route.hpp"

#include <fmt/format.h>

#include "runtime/system/text.hpp"

namespace troupe::net {

std::string_view to_string(route_kind kind) {
  switch (kind) {
    case route_kind::direct:
      return "direct";
    case route_kind::same_network:
      return "same-network";
    case route_kind::dial_back:
      return "dial-back";
    case route_kind::relay:
      return "relay";
  }
  return "unknown";  // From a newer node.
}

route choose_route(const contact& caller, const contact& target) {
  if (target.network.empty() || !iequals(caller.network, target.network))
    return route_from_outside(caller, target);
  return {route_kind::same_network, target.private_address.empty() ? target.address : target.private_address};
}

route route_from_outside(const contact& caller, const contact& target) {
  if (target.is_public()) return {route_kind::direct, target.address};
  return {caller.is_public() ? route_kind::dial_back : route_kind::relay, target.broker};
}

std::string explain_route(const contact& caller, const contact& target) {
  const route_kind kind = choose_route(caller, target).kind;
  if (kind == route_kind::same_network)
    return fmt::format("both have the PRIVATE_NETWORK_NAME {}", target.network);
  if (kind == route_kind::direct) return "the target is public: it has no CCB_ADDRESS";
  if (kind == route_kind::dial_back) return "the target is private and the caller is public";
  const auto named = [](const contact& node) { return node.network.empty() ? "unnamed" : node.network; };
  return fmt::format("both are private, in different networks ({} and {})", named(caller), named(target));
}

}  // namespace troupe::net
