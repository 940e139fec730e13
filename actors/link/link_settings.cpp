#include "actors/link/link_settings.hpp"

#include "net/host_port.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::link {

std::string address_in(const config::settings& knobs, std::string_view knob) {
  const std::vector<std::string> listed = knobs.list(knob);
  if (listed.empty()) return {};
  if (listed.size() > 1) knobs.reject(knob, "Troupe takes one address here");
  try {
    return net::to_string(net::parse_host_port(listed.front()));
  } catch (const input_error& fault) {
    knobs.reject(knob, fault.what());
  }
}

role_set certified_roles(const net::member& node) {
  role_set roles{role::master};
  for (const role each : {role::collector, role::negotiator, role::startd, role::schedd}) {
    if (node.roles.contains(to_string(each))) roles.insert(each);
  }
  if (node.roles.contains(net::manager_role)) roles.insert(role::registry);
  return roles;
}

link_settings configure_link(const config::settings& knobs,
                             std::shared_ptr<const net::credentials> credentials, role_set roles,
                             net::contact listening) {
  const net::member self = credentials->self();
  link_settings settings{.credentials = std::move(credentials),
                         .self = {self.id, self.name, {}, std::move(listening)},
                         .most_connections = static_cast<std::size_t>(knobs.integer("MAX_NODE_LINKS", 1))};
  for (const role each : all_roles) {
    if (roles.contains(each) && self.roles.contains(to_string(each)))
      settings.self.roles.emplace_back(to_string(each));
  }

  net::contact& contact = settings.self.contact;
  contact.network = knobs.string("PRIVATE_NETWORK_NAME");
  if (contact.network.empty()) {
    contact.private_address.clear();
  } else if (contact.private_address.empty()) {
    contact.private_address = contact.address;
  }

  if (self.roles.contains(net::manager_role)) {
    // Every node dials the manager, so a CCB_ADDRESS from a file that all nodes share does not apply to it.
    settings.stations = {{aliases::manager, ""}, {aliases::collector, ""}};
  } else {
    if (!knobs.defined("COLLECTOR_HOST")) throw input_error("a member of a pool needs a COLLECTOR_HOST");
    settings.stations = {{aliases::manager, address_in(knobs, "MANAGER_HOST")},
                         {aliases::collector, address_in(knobs, "COLLECTOR_HOST")}};
    const std::string broker = address_in(knobs, "CCB_ADDRESS");
    if (!broker.empty() && broker != contact.address) settings.stations[own_broker] = contact.broker = broker;
  }
  if (roles.contains(role::collector) && knobs.defined("CONDOR_VIEW_HOST"))
    settings.stations[aliases::view] = address_in(knobs, "CONDOR_VIEW_HOST");
  return settings;
}

}  // namespace troupe::actors::link
