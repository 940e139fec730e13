#pragma once

#include <map>
#include <memory>
#include <string>

#include "actors/link/cipher.hpp"
#include "actors/link/frames.hpp"
#include "actors/protocol/role.hpp"
#include "net/credentials.hpp"
#include "runtime/config/settings.hpp"

namespace troupe::actors::link {

/// Like those in `aliases`, but for the link's own use: the node at CCB_ADDRESS.
inline constexpr const char* own_broker = "@broker";

struct link_settings {
  std::shared_ptr<const net::credentials> credentials;
  node_card self;
  /// The "host:port" of each alias that the configuration gives. An empty one is this node.
  std::map<std::string, std::string> stations;
  std::size_t most_connections = 0;
  int version = protocol_version;
  decltype(&open_tls) open_cipher = open_tls;
};

/// For a node that runs `roles`, and listens at the first two members of `listening`. It has no side effects,
/// and throws input_error for a knob that will not do.
link_settings configure_link(const config::settings& knobs,
                             std::shared_ptr<const net::credentials> credentials, role_set roles,
                             net::contact listening);

/// A knob that names one node, as "host:port". Empty if it is undefined.
std::string address_in(const config::settings& knobs, std::string_view knob);

/// What a certificate allows. Every node has `master`, and the manager `registry`.
role_set certified_roles(const net::member& node);

}  // namespace troupe::actors::link
