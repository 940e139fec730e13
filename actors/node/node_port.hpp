#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "actors/protocol/role.hpp"
#include "net/route.hpp"
#include "runtime/config/settings.hpp"
#include "runtime/system/file.hpp"

namespace troupe::store {
class store;
}

namespace troupe::actors::node {

/// The one port on which a node listens for other nodes.
class node_port {
public:
  /// Binds it: where the configuration says, or else where it was last time if that is free. It may block,
  /// and throws input_error.
  node_port(const config::settings& knobs, role_set roles, store::store& stored);

  /// Throws what the constructor would for a knob that a restart may change.
  static void check(const config::settings& knobs);

  /// With `address`, and `private_address` if that is another.
  const net::contact& contact() const { return contact_; }

  /// The sockets that the constructor bound, and after that new ones on the same port.
  std::vector<descriptor> open();

private:
  void bind(std::uint16_t port);

  std::vector<std::string> addresses_;
  std::uint16_t port_ = 0;
  std::vector<descriptor> listeners_;
  net::contact contact_;
};

}  // namespace troupe::actors::node
