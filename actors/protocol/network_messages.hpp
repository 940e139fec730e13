#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "actors/protocol/role.hpp"
#include "net/route.hpp"

// Between the links of nodes, the manager's directory, and brokers.
namespace troupe::actors {

namespace names {
inline constexpr const char* directory = "directory";
}

/// A node, and how to reach it. Its certificate vouches for all but the contact.
struct node_card {
  std::string id;
  std::string name;
  /// Those that it runs, as in DAEMON_LIST.
  std::vector<std::string> roles;
  net::contact contact;

  bool runs(role which) const { return std::ranges::find(roles, to_string(which)) != roles.end(); }
  friend bool operator==(const node_card&, const node_card&) = default;
  TROUPE_FIELDS(id, name, roles, contact)
};

/// For logs and messages.
inline std::string describe(const node_card& node) {
  return node.name + " (" + node.id + ")";
}

/// How a link was made.
struct link_path {
  net::route route;
  /// The id of the node that relays it, if one does.
  std::string relay;
  /// Why the route that the two contacts call for has failed, if it has.
  std::string detour;
  TROUPE_FIELDS(route, relay, detour)
};

/// Link → this node's directory and broker: that node is linked to this one, or is this one. It holds until
/// `peer_down`.
struct peer_card {
  node_card card;
};
/// Broker → this node's link: send every `peer_card` again.
struct repeat_cards {};

// Finding nodes.

/// Link → directory → `node_found`.
struct find_node {
  /// An id, or the alias of the negotiator.
  std::string node;
  TROUPE_FIELDS(node)
};
struct node_found {
  std::string node;
  std::optional<node_card> card;
  TROUPE_FIELDS(node, card)
};

// Reversed connections.

/// Link → the target's broker. It passes on a `dial_back`, or answers `dial_back_refused`.
struct ask_dial_back {
  std::string target;
  std::string detour;
  TROUPE_FIELDS(target, detour)
};
struct dial_back {
  std::string caller;
  std::string address;
  std::string detour;
  TROUPE_FIELDS(caller, address, detour)
};
struct dial_back_refused {
  std::string target;
  std::string cause;
  TROUPE_FIELDS(target, cause)
};

// The relay. A circuit is a stream of bytes through a broker, over which two nodes run their own TLS session.

/// The most bytes that one end may have sent without the other's `circuit_credit`.
inline constexpr std::size_t circuit_window = std::size_t{1} << 20;

/// Link → the target's broker. It passes on a `circuit_offered`, or answers `circuit_closed`. Data may follow
/// at once.
struct open_circuit {
  /// Random.
  std::uint64_t circuit = 0;
  std::string target;
  /// Why the direct dial has failed, if the two share a network's name.
  std::string detour;
  TROUPE_FIELDS(circuit, target, detour)
};
struct circuit_offered {
  std::uint64_t circuit = 0;
  std::string caller;
  TROUPE_FIELDS(circuit, caller)
};

/// These three go from either end to the broker, and on to the other end.
struct circuit_data {
  std::uint64_t circuit = 0;
  std::string bytes;
  TROUPE_FIELDS(circuit, bytes)
};
struct circuit_credit {
  std::uint64_t circuit = 0;
  std::uint64_t bytes = 0;
  TROUPE_FIELDS(circuit, bytes)
};
struct circuit_closed {
  std::uint64_t circuit = 0;
  std::string cause;
  TROUPE_FIELDS(circuit, cause)
};

// Showing routes.

struct traffic {
  std::uint64_t bytes = 0;
  /// Of `circuit_data`; the broker cannot see what is inside.
  std::uint64_t messages = 0;
  TROUPE_FIELDS(bytes, messages)
};

/// Directory → broker → `relay_traffic`, since the broker started or either node was away for an hour.
struct ask_traffic {
  std::string from;
  std::string to;
  TROUPE_FIELDS(from, to)
};
struct relay_traffic {
  traffic forth;
  traffic back;
  TROUPE_FIELDS(forth, back)
};

/// Directory → link → `link_state`.
struct ask_link {
  std::string peer;
  TROUPE_FIELDS(peer)
};
struct link_state {
  /// Empty if the two have no link now.
  std::optional<link_path> path;
  TROUPE_FIELDS(path)
};

/// Gateway → directory → `route_report`. Each is a node's id, the start of one, or a name.
struct ask_route {
  std::string from;
  std::string to;
  TROUPE_FIELDS(from, to)
};
struct route_report {
  /// Why a name fits no node, or several. If it is set, nothing else is.
  std::string error;
  node_card from;
  node_card to;
  /// Each is empty if its node did not answer in time, and the second also unless the link is relayed.
  std::optional<link_state> link;
  std::optional<relay_traffic> relayed;
  TROUPE_FIELDS(error, from, to, link, relayed)
};

}  // namespace troupe::actors
