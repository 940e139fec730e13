#include "actors/node/networking.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include "actors/broker/broker.hpp"
#include "actors/link/directory.hpp"
#include "actors/link/link_actor.hpp"
#include "actors/node/node_port.hpp"
#include "actors/node/tcp_sockets.hpp"

namespace troupe::actors::node {

namespace {

void advertise_contact(node_identity& identity, const net::contact& contact) {
  identity.contact = fmt::format("<{}>", contact.address);
  classad::ad& attributes = identity.network_attributes;
  if (!contact.network.empty()) {
    attributes.set("PrivateNetworkName", contact.network);
    attributes.set("PrivateAddress", fmt::format("<{}>", contact.private_address));
  }
  if (!contact.is_public()) attributes.set("BrokerAddress", fmt::format("<{}>", contact.broker));
}

/// At the limit, CAF would try to accept for ever, and jobs and clients need descriptors too.
std::size_t descriptors_for_links() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur / 2;
}

}  // namespace

void add_link_roles(node_setup& setup, const link::link_settings& settings,
                    std::function<link_ground()> make_ground) {
  advertise_contact(setup.identity, settings.self.contact);
  if (setup.identity.roles.contains(role::collector)) {
    setup.recipes.push_back(
        single_actor_role(role::broker, names::broker, [] { return std::make_unique<broker::broker>(); }));
  }
  const bool is_manager = settings.credentials->self().roles.contains(net::manager_role);
  const auto cast = [settings, is_manager, make_ground = std::move(make_ground), &stored = setup.stored] {
    const link_ground ground = make_ground();
    std::vector<named_actor> parts;
    if (is_manager) parts.push_back({names::directory, std::make_unique<link::directory>()});
    parts.push_back({names::link, link::make_link_actor(settings, ground.network, stored), ground.shell});
    return parts;
  };
  setup.recipes.push_back({role::link, cast});
}

networking::networking(node_setup& setup, std::shared_ptr<worker_pool> resolver) {
  if (!setup.credentials) return;
  const auto port = std::make_shared<node_port>(setup.knobs, setup.identity.roles, setup.stored);
  link::link_settings settings =
      link::configure_link(setup.knobs, setup.credentials, setup.identity.roles, port->contact());
  settings.most_connections = std::min(settings.most_connections, descriptors_for_links());
  resolver_ = resolver ? std::move(resolver) : std::make_shared<worker_pool>(1);
  add_link_roles(setup, settings, [port, lookups = resolver_] {
    return make_tcp_sockets([port] { return port->open(); }, lookups);
  });
  setup.outside.log(role::link,
                    fmt::format("{} listens at {}", describe(settings.self), settings.self.contact.address));
}

void networking::configure(caf::actor_system_config& system) const {
  if (resolver_) enable_io_loop(system);
}

std::shared_ptr<void> networking::keep_resolving() {
  if (!resolver_) return nullptr;
  return {resolver_.get(), [](worker_pool* resolver) { resolver->finish(); }};
}

}  // namespace troupe::actors::node
