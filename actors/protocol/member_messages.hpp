#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "actors/protocol/gateway_messages.hpp"

// Who belongs to the pool. The manager's registry decides; each node's steward keeps it informed. Times are
// seconds since 1970, and certificates and keys are PEM.
namespace troupe::actors {

namespace names {
inline constexpr const char* steward = "steward";
}

/// Raised when a release can no longer join the managers of earlier ones.
inline constexpr std::int64_t join_protocol = 1;

/// Knobs and their values.
using knob_values = std::map<std::string, std::string>;

// To the registry, from the manager's own gateway. Each may get a `refusal` instead of its answer.

/// → `invitation_made`
struct make_invitation {
  caller by;
  /// As in DAEMON_LIST.
  std::string roles;
  std::int64_t uses = 1;
  std::int64_t lifetime = 0;
  /// Empty where the node is left to its own.
  std::string uid_domain = {};
  std::string filesystem_domain = {};
  std::string network = {};
};
struct invitation_made {
  std::string code;
  std::int64_t expires = 0;
};

/// → `invitation_cancelled`
struct cancel_invitation {
  caller by;
  std::string code;
};
struct invitation_cancelled {};

/// → `join_granted`
struct join_pool {
  std::int64_t protocol = join_protocol;
  std::string version;
  std::string secret;
  std::string public_key;
  std::string name;
  /// By the joiner's clock.
  std::int64_t time = 0;
  /// The IP address that the gateway saw.
  std::string from;
};
struct join_granted {
  std::string certificate;
  knob_values settings;
  std::vector<std::string> revoked;
};

/// → `node_revoked`
struct revoke_node {
  caller by;
  /// Its id, or a name that only one node has.
  std::string node;
};
struct node_revoked {
  std::string id;
  std::string name;
};

// To the registry, from any node.

/// From a gateway → `node_list`
struct list_nodes {
  // MSGPACK_DEFINE_MAP takes no empty list.
  void msgpack_pack(auto& out) const { out.pack_map(0); }
  void msgpack_unpack(const msgpack::object&) {}
};
struct listed_node {
  std::string id;
  std::string name;
  std::string roles;
  std::string network;
  std::string address;
  std::string version;
  /// "up", "down", "expired" or "revoked".
  std::string health;
  std::int64_t last_seen = 0;
  std::int64_t expires = 0;
  MSGPACK_DEFINE_MAP(id, name, roles, network, address, version, health, last_seen, expires)
};
struct node_list {
  std::vector<listed_node> nodes;
  MSGPACK_DEFINE_MAP(nodes)
};

/// From a steward → `pool_news`
struct node_report {
  std::string certificate;
  /// The hosts that the certificate should name.
  std::vector<std::string> hosts;
  std::string network;
  std::string address;
  std::string version;
  MSGPACK_DEFINE_MAP(certificate, hosts, network, address, version)
};

/// To a steward, also unasked.
struct pool_news {
  std::vector<std::string> revoked;
  /// Empty unless the node has a new one.
  std::string certificate = {};
  bool wants_report = false;
  MSGPACK_DEFINE_MAP(revoked, certificate, wants_report)
};

}  // namespace troupe::actors
