#include "actors/node/membership_setup.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "actors/gateway/service.hpp"
#include "runtime/system/account.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::node {

namespace {

role_set listed_roles(const config::settings& knobs) {
  constexpr std::array known{role::master, role::collector, role::negotiator, role::startd, role::schedd};
  role_set listed{role::master};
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

}  // namespace

void establish_membership(node_setup& setup) {
  setup.identity = {.id = lone_node,
                    .roles = listed_roles(setup.knobs),
                    .host = setup.knobs.string("FULL_HOSTNAME"),
                    .account = user_name(::geteuid()),
                    .has_root = ::geteuid() == 0,
                    .collector = {lone_node, names::collector},
                    .negotiator = {lone_node, names::negotiator},
                    .registry = {lone_node, names::registry}};
}

std::shared_ptr<void> open_gateway(node_setup& setup) {
  auto service = std::make_shared<gateway::service>(setup.knobs);
  node_identity& identity = setup.identity;
  if (identity.contact.empty()) identity.contact = fmt::format("<127.0.0.1:{}>", service->port());
  const gateway::node_facts facts{identity.qualify(setup.knobs.for_subsystem("SCHEDD").string("SCHEDD_NAME")),
                                  identity.contact, identity.collector, identity.negotiator,
                                  identity.registry};
  setup.recipes.push_back(single_actor_role(role::gateway, names::gateway,
                                            [&open = *service, facts] { return open.make_actor(facts); }));
  setup.outside.log(role::gateway, fmt::format("Listening on port {}", service->port()));
  return service;
}

}  // namespace troupe::actors::node
