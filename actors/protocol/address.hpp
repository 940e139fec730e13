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
}  // namespace names

}  // namespace troupe::actors
