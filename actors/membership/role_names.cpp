#include "actors/membership/role_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::membership {
namespace {

constexpr std::array chosen_roles{role::collector, role::negotiator, role::schedd, role::startd};

}  // namespace

static_assert(to_string(role::registry) == net::manager_role);

role_set parse_roles(std::string_view list) {
  role_set listed{role::master};
  for (const std::string& word : split_list(list)) {
    const auto* found =
        std::ranges::find_if(chosen_roles, [&](role each) { return iequals(word, to_string(each)); });
    if (found != chosen_roles.end()) {
      listed.insert(*found);
    } else if (!iequals(word, "MASTER") && !iequals(word, "SHARED_PORT")) {
      throw input_error(fmt::format(
          "Troupe has no role {:.80}; its roles are COLLECTOR, NEGOTIATOR, SCHEDD and STARTD", word));
    }
  }
  return listed;
}

net::role_set certified_names(role_set roles) {
  net::role_set names;
  for (const role each : all_roles) {
    if (roles.contains(each)) names.emplace(to_string(each));
  }
  return names;
}

std::string listed_names(const net::role_set& roles) {
  std::string names;
  for (const role each : chosen_roles) {
    if (roles.contains(to_string(each))) names.append(names.empty() ? "" : " ").append(to_string(each));
  }
  return names;
}

bool serves_people(const net::role_set& roles) {
  return roles.contains(to_string(role::schedd)) || roles.contains(net::manager_role);
}

}  // namespace troupe::actors::membership
