#pragma once

#include <cstdint>
#include <string_view>

namespace troupe::actors::node {

/// A set of actors that start, fail and restart together.
enum class role : std::uint8_t { master, gateway, collector, negotiator, startd, schedd };

/// As in DAEMON_LIST.
constexpr std::string_view to_string(role which) {
  constexpr std::string_view names[] = {"MASTER", "GATEWAY", "COLLECTOR", "NEGOTIATOR", "STARTD", "SCHEDD"};
  return names[static_cast<int>(which)];
}

}  // namespace troupe::actors::node
