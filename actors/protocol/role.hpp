#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace troupe::actors {

/// A set of actors that start, fail and restart together. An admin lists the first five in DAEMON_LIST, and a
/// node's certificate names them; the rest come with those.
enum class role : std::uint8_t {
  master,
  collector,
  negotiator,
  startd,
  schedd,
  registry,
  broker,
  gateway,
  link
};

inline constexpr role all_roles[] = {role::master, role::collector, role::negotiator,
                                     role::startd, role::schedd,    role::registry,
                                     role::broker, role::gateway,   role::link};

constexpr std::string_view to_string(role which) {
  constexpr std::string_view names[] = {"MASTER",   "COLLECTOR", "NEGOTIATOR", "STARTD", "SCHEDD",
                                        "REGISTRY", "BROKER",    "GATEWAY",    "LINK"};
  return names[static_cast<int>(which)];
}

/// Every node has `master`, and only the manager has `registry`.
class role_set {
public:
  constexpr role_set() = default;
  constexpr role_set(std::initializer_list<role> members) {
    for (const role each : members) insert(each);
  }

  constexpr void insert(role which) { bits_ |= 1U << static_cast<unsigned>(which); }
  constexpr bool contains(role which) const { return overlaps({which}); }
  constexpr bool overlaps(role_set other) const { return (bits_ & other.bits_) != 0; }
  friend constexpr bool operator==(role_set, role_set) = default;

private:
  unsigned bits_ = 0;
};

}  // namespace troupe::actors
