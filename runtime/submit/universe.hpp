#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace troupe::submit {

/// The values of JobUniverse that HTCondor still accepts.
enum class universe : std::uint8_t {
  vanilla = 5,
  scheduler = 7,
  mpi = 8,
  grid = 9,
  java = 10,
  parallel = 11,
  local = 12,
  vm = 13,
};

std::string_view name_of(universe named);
std::optional<universe> universe_numbered(std::int64_t number);

/// From a name in any letter case, or a number.
std::optional<universe> universe_named(std::string_view name);

}  // namespace troupe::submit
