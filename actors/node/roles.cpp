#include "actors/node/roles.hpp"

#include <fmt/format.h>

#include "actors/bridge/dispatcher.hpp"
#include "actors/bridge/errands.hpp"
#include "actors/execute/machine.hpp"
#include "actors/manager/collector.hpp"
#include "actors/mirror/mirror.hpp"
#include "actors/queue/server/server.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::node {

namespace {

role_recipe collector_role(const config::settings&, const node_identity&) {
  const auto contacts = std::make_shared<manager::collector::contacts>();
  return single_actor_role(role::collector, names::collector,
                           [contacts] { return std::make_unique<manager::collector>(contacts); });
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

std::optional<store::postgres_url> mirror_url(const config::settings& knobs) {
  constexpr std::string_view knob = "MIRROR_DATABASE_URL";
  if (!knobs.defined(knob)) return std::nullopt;
  const config::location where = knobs.definition_of(knob).value().where;
  try {
    return store::postgres_url(knobs.string(knob), knob);
  } catch (const input_error& fault) {
    throw input_error(
        fmt::format("{}: {}", to_string(where), fault.what()));  // `reject` would quote the password.
  }
}

std::unique_ptr<actor> make_mirror(const store::postgres_url& url, const queue::queue_settings& server) {
  return std::make_unique<mirror::mirror>(store::make_postgres_mirror(url, server.name), server.name,
                                          server.node.collector);
}

role_recipe schedd_role(const config::settings& knobs, const node_identity& identity, store::store& stored,
                        process::host& host) {
  const auto beside =
      std::make_shared<const execute::machine_settings>(execute::configure_local_machine(knobs, identity));
  const auto services =
      std::make_shared<const queue::queue_services>(queue::queue_settings(knobs, identity), stored, host);
  const auto grid =
      std::make_shared<const bridge::bridge_settings>(knobs, identity.has_root && !knobs.personal());
  const auto cast = [beside, services, grid, database = mirror_url(knobs)] {
    std::vector<named_actor> parts;
    parts.push_back({names::local_machine, std::make_unique<execute::machine>(beside, services->host)});
    parts.push_back({bridge::errands::name, std::make_unique<bridge::errands>(grid, services->host)});
    parts.push_back({names::bridges, std::make_unique<bridge::dispatcher>(grid)});
    parts.push_back({names::server, std::make_unique<queue::server>(services)});
    if (database) parts.push_back({names::mirror, make_mirror(*database, services->settings)});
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
  const auto seen_by = [&](role which) { return knobs.for_subsystem(to_string(which)); };
  const role_set runs = identity.roles;
  std::vector<role_recipe> recipes;
  if (runs.contains(role::collector)) recipes.push_back(collector_role(seen_by(role::collector), identity));
  if (runs.contains(role::negotiator))
    recipes.push_back(negotiator_role(seen_by(role::negotiator), identity, stored));
  if (runs.contains(role::startd)) recipes.push_back(startd_role(seen_by(role::startd), identity, host));
  if (runs.contains(role::schedd))
    recipes.push_back(schedd_role(seen_by(role::schedd), identity, stored, host));
  return recipes;
}

}  // namespace troupe::actors::node
