#include "tests/kit/network.hpp"

#include <fmt/format.h>

#include "actors/node/networking.hpp"
#include "tests/kit/clear_cipher.hpp"

namespace troupe::testing {

using namespace actors;

namespace {

void fill_identity(node_identity& identity, role_set roles) {
  const auto place = [&](role which, const char* alias, const char* name) {
    return address{roles.contains(which) ? identity.id : alias, name};
  };
  identity.roles = roles;
  identity.collector = place(role::collector, aliases::collector, names::collector);
  identity.negotiator = place(role::negotiator, aliases::negotiator, names::negotiator);
  identity.registry = place(role::registry, aliases::manager, names::registry);
}

const net::authority& shared_authority(std::int64_t now) {
  static const net::authority made(now);
  return made;
}

}  // namespace

network::network(links kind)
    : authority(kind == links::tls ? net::authority(world.unix_time()) : shared_authority(world.unix_time())),
      links_(kind) {
  world.parts.push_back(&wires);
}

std::shared_ptr<net::credentials> network::enrol(const net::member& node) {
  if (links_ == links::tls) return authority.enrol(node, [this] { return world.unix_time(); });
  static std::map<std::pair<std::string, net::role_set>, std::shared_ptr<net::credentials>> shared;
  auto& known = shared[{node.id, node.roles}];
  if (!known) known = authority.enrol(node, [now = world.unix_time()] { return now; });
  return known;
}

pool& network::add(const std::string& name, std::string_view roles, std::string_view knobs,
                   node_options options) {
  net::member certified{.id = name, .name = name + ".example.org"};
  for (std::string& word : split_list(roles)) certified.roles.insert(std::move(word));
  if (nodes_.empty()) certified.roles.insert(net::manager_role);
  const auto credentials = enrol(certified);
  credentials_[name] = credentials;

  processor& runs_on = options.clock ? world.add_processor(*options.clock) : world.shared_processor();
  const auto join = [this, credentials, options = std::move(options)](node::node_setup& setup) {
    setup.credentials = credentials;
    fill_identity(setup.identity, link::certified_roles(credentials->self()));
    const std::string address = setup.knobs.string("NETWORK_INTERFACE") + ":9618";
    auto settings = link::configure_link(setup.knobs, credentials, setup.identity.roles, {address});
    if (links_ == links::clear) settings.open_cipher = open_clear_cipher;
    if (options.tamper) options.tamper(settings);
    node::add_link_roles(setup, settings, [this, id = setup.identity.id, address, site = options.site] {
      return node::link_ground{wires.plug(id, address, site)};
    });
  };
  const std::string all_knobs =
      fmt::format("DAEMON_LIST = {}\nCOLLECTOR_HOST = 10.0.0.1\nNETWORK_INTERFACE = 10.0.0.{}\n{}", roles,
                  nodes_.size() + 1, knobs);
  return nodes_.emplace_back(placement{world, name, join, [this, name] { wires.unplug(name); }, &runs_on},
                             all_knobs);
}

}  // namespace troupe::testing
