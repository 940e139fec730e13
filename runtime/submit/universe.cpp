#include "runtime/submit/universe.hpp"

#include <algorithm>
#include <utility>

#include "runtime/system/text.hpp"

namespace troupe::submit {

namespace {

using named_universe = std::pair<universe, std::string_view>;

constexpr named_universe universes[] = {
    {universe::vanilla, "vanilla"}, {universe::scheduler, "scheduler"},
    {universe::mpi, "mpi"},         {universe::grid, "grid"},
    {universe::java, "java"},       {universe::parallel, "parallel"},
    {universe::local, "local"},     {universe::vm, "vm"},
};

}  // namespace

std::string_view name_of(universe named) {
  return std::ranges::find(universes, named, &named_universe::first)->second;
}

std::optional<universe> universe_numbered(std::int64_t number) {
  for (const auto& [each, name] : universes) {
    if (static_cast<std::int64_t>(each) == number) return each;
  }
  return std::nullopt;
}

std::optional<universe> universe_named(std::string_view name) {
  for (const auto& [each, spelling] : universes) {
    if (iequals(name, spelling)) return each;
  }
  return universe_numbered(to_integer(name).value_or(0));
}

}  // namespace troupe::submit
