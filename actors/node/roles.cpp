#include "actors/node/roles.hpp"

#include <fmt/format.h>

#include "actors/execute/machine.hpp"
#include "actors/manager/collector.hpp"
#include "actors/manager/negotiator.hpp"
#include "actors/queue/server/server.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::node {

namespace {

std::set<role> listed_roles(const config::settings& knobs) {
  constexpr std::array known{role::master, role::collector, role::negotiator, role::startd, role::schedd};
  std::set<role> listed;
  for (const std::string& word : knobs.list("DAEMON_LIST")) {
    const auto found = std::ranges::find_if(known, [&](role each) { return iequals(word, to_string(each)); });
    if (found != known.end()) {
      listed.insert(*found);
    } else if (!iequals(word, "SHARED_PORT")) {
      knobs.reject("DAEMON_LIST", fmt::format("Troupe has no role {}", word));
    }
  }
  for (const role needed : {role::collector, role::negotiator, role::schedd}) {
    if (!listed.contains(needed)) {
      knobs.reject("DAEMON_LIST",
                   fmt::format("a pool is one node, so it needs the role {}", to_string(needed)));
    }
  }
  return listed;
}

role_recipe startd_role(const config::settings& knobs, const node_identity& identity, process::host& host) {
  const auto settings =
      std::make_shared<const execute::machine_settings>(execute::configure_machine(knobs, identity));
  role_recipe recipe = single_actor_role(role::startd, names::machine, [settings, &host] {
    return std::make_unique<execute::machine>(settings, host);
  });
  recipe.stopped_in_order = {names::machine};
  return recipe;
}

role_recipe schedd_role(const config::settings& knobs, const node_identity& identity, store::store& stored,
                        process::host& host) {
  const auto beside =
      std::make_shared<const execute::machine_settings>(execute::configure_local_machine(knobs, identity));
  const auto services =
      std::make_shared<const queue::queue_services>(queue::queue_settings(knobs, identity), stored, host);
  const auto cast = [beside, services] {
    std::vector<named_actor> parts;
    parts.push_back({names::local_machine, std::make_unique<execute::machine>(beside, services->host)});
    parts.push_back({names::server, std::make_unique<queue::server>(services)});
    return parts;
  };
  return {role::schedd, cast, {names::server, names::local_machine}};
}

}  // namespace

role_recipe single_actor_role(role which, std::string name, std::function<std::unique_ptr<actor>()> make) {
  return {which, [name = std::move(name), make = std::move(make)] {
            std::vector<named_actor> parts;
            parts.push_back({name, make()});
            return parts;
          }};
}

std::vector<role_recipe> configure_roles(const config::settings& knobs, const node_identity& identity,
                                         store::store& stored, process::host& host) {
  const std::set<role> listed = listed_roles(knobs);
  const auto seen_by = [&](role which) { return knobs.for_subsystem(to_string(which)); };
  std::vector<role_recipe> recipes;
  recipes.push_back(single_actor_role(role::collector, names::collector,
                                      [] { return std::make_unique<manager::collector>(); }));
  recipes.push_back(
      single_actor_role(role::negotiator, names::negotiator,
                        [settings = manager::negotiator_settings(seen_by(role::negotiator), identity)] {
                          return std::make_unique<manager::negotiator>(settings);
                        }));
  if (listed.contains(role::startd)) recipes.push_back(startd_role(seen_by(role::startd), identity, host));
  recipes.push_back(schedd_role(seen_by(role::schedd), identity, stored, host));
  return recipes;
}

}  // namespace troupe::actors::node
