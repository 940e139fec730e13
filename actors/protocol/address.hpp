#pragma once

#include <compare>
#include <string>

namespace troupe::actors {

/// Where an actor is. The same send works within a node and across nodes.
struct address {
  std::string node;
  std::string name;

  friend auto operator<=>(const address&, const address&) = default;
};

/// The actors of which a node has at most one.
namespace names {
inline constexpr const char* node = "node";
inline constexpr const char* gateway = "gateway";
inline constexpr const char* server = "server";
inline constexpr const char* machine = "machine";
/// Runs the local and scheduler universes beside a queue server.
inline constexpr const char* local_machine = "local-machine";
inline constexpr const char* collector = "collector";
inline constexpr const char* negotiator = "negotiator";
inline constexpr const char* accountant = "accountant";
inline constexpr const char* registry = "registry";
inline constexpr const char* broker = "broker";
inline constexpr const char* link = "link";
}  // namespace names

/// In place of a node's id: whichever node has that part in the pool. The link finds it.
namespace aliases {
/// At this node's COLLECTOR_HOST.
inline constexpr const char* collector = "@collector";
/// At CONDOR_VIEW_HOST: the collector above this one.
inline constexpr const char* view = "@view";
/// The one with the pool's authority and registry.
inline constexpr const char* manager = "@manager";
inline constexpr const char* negotiator = "@negotiator";
}  // namespace aliases

}  // namespace troupe::actors
