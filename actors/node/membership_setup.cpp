#include "actors/node/membership_setup.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "actors/gateway/service.hpp"
#include "actors/membership/identity_folder.hpp"
#include "actors/membership/registry.hpp"
#include "actors/membership/role_names.hpp"
#include "actors/membership/steward.hpp"
#include "net/host_port.hpp"
#include "net/interfaces.hpp"
#include "runtime/system/account.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/version.hpp"
#include "runtime/system/worker_pool.hpp"

namespace troupe::actors::node {

namespace {

using membership::identity_folder;

std::string host_of(const std::string& address) {
  return address.empty() ? "" : net::parse_host_port(address).host;
}

/// The manager certifies itself at each start, so it follows DAEMON_LIST and is never away for too long.
void certify_manager(const identity_folder& folder, const config::settings& knobs, role_set roles) {
  const std::int64_t now = net::system_time();
  const net::member self{folder.has_identity() ? folder.load()->self().id : net::random_hex(7),
                         knobs.string("FULL_HOSTNAME"), membership::certified_names(roles)};
  folder.keep_certificate(folder.authority(now).issue(self, net::public_key_of(folder.private_key()), now));
}

void require_certified(const net::member& self, const identity_folder& folder, const config::settings& knobs,
                       role_set roles) {
  const std::string remedy =
      fmt::format("get a new code from 'troupe invite', remove {}, and run 'troupe node --join CODE'",
                  folder.path().native());
  if (self.expires <= net::system_time()) {
    throw input_error(fmt::format(
        "this node's certificate has expired, since the node was away from its manager for too long. If this "
        "machine's clock is right, {}.",
        remedy));
  }
  for (const std::string& name : membership::certified_names(roles)) {
    if (self.roles.contains(name)) continue;
    knobs.reject("DAEMON_LIST", fmt::format("this node was invited as {} alone. For {}, {}",
                                            membership::listed_names(self.roles), name, remedy));
  }
}

/// Returns the roles that the node runs.
role_set load_credentials(node_setup& setup, role_set roles) {
  const identity_folder folder(setup.knobs.string("LOCAL_DIR"));
  if (folder.has_authority() || !folder.has_identity()) {
    if (!roles.contains(role::collector)) {
      setup.knobs.reject(
          "DAEMON_LIST",
          folder.has_authority()
              ? "this node is its pool's manager, so it needs the role COLLECTOR"
              : "a node without COLLECTOR must join a pool. Run 'troupe invite --roles ROLES' on "
                "the manager, and here 'troupe node --join CODE'");
    }
    if (!folder.has_authority())
      setup.outside.log(role::master, "Founding a pool, with this node as its manager");
    roles.insert(role::registry);
    certify_manager(folder, setup.knobs, roles);
  }
  setup.credentials = folder.load();
  require_certified(setup.credentials->self(), folder, setup.knobs, roles);
  return roles;
}

/// The gateway listens at the address that the node advertises.
std::string gateway_interface(const node_setup& setup) {
  if (!setup.credentials) return net::loopback_address;
  const std::string chosen = setup.knobs.string("NETWORK_INTERFACE");
  return chosen == "*" || chosen == "0.0.0.0" ? "0.0.0.0" : host_of(setup.identity.contact);
}

/// How other machines name the manager: as COLLECTOR_HOST does, which outlasts a change of address.
std::string manager_host(const node_setup& setup) {
  std::string own = host_of(setup.identity.contact);
  const std::string named = host_of(setup.knobs.string("COLLECTOR_HOST"));
  const auto is_loopback = [](const std::string& host) {
    return net::is_loopback(host) || host == "localhost";
  };
  return is_loopback(own) || is_loopback(named) || !net::is_host(named) ? own : named;
}

node_report describe_node(const node_setup& setup) {
  const node_identity& identity = setup.identity;
  std::set<std::string> hosts{"localhost", net::loopback_address, identity.host, host_of(identity.contact)};
  if (identity.roles.contains(role::registry)) hosts.insert(manager_host(setup));
  return {.hosts = {hosts.begin(), hosts.end()},
          .network = setup.knobs.string("PRIVATE_NETWORK_NAME"),
          .address = identity.contact.substr(1, identity.contact.size() - 2),
          .version = std::string(version())};
}

role_recipe registry_role(const node_setup& setup, std::uint16_t gateway_port, worker_pool& disk) {
  const identity_folder folder(setup.knobs.string("LOCAL_DIR"));
  // What cannot be kept now comes again from the registry after the next start.
  const auto later = [&disk, &outside = setup.outside](std::function<void()> write) {
    disk.post([&outside, write = std::move(write)] {
      try {
        write();
      } catch (const std::exception& error) {
        outside.log(role::registry, fmt::format("ERROR: {}", error.what()));
      }
    });
  };
  const membership::steward_settings tie{
      setup.identity.registry, describe_node(setup), setup.credentials,
      [=](const std::string& certificate) { later([=] { folder.keep_certificate(certificate); }); },
      [=](const std::set<std::string>& ids) { later([=] { folder.keep_revoked(ids); }); }};
  std::optional<membership::registry_settings> book;
  if (setup.identity.roles.contains(role::registry)) {
    const std::string host = manager_host(setup);
    book = {folder.authority(net::system_time()), host, gateway_port,
            host + tie.report.address.substr(tie.report.address.rfind(':')), folder.revoked()};
  }
  return {role::registry, [tie, book, &stored = setup.stored] {
            std::vector<named_actor> parts;
            if (book)
              parts.push_back({names::registry, std::make_unique<membership::registry>(*book, stored)});
            parts.push_back({names::steward, std::make_unique<membership::steward>(tie)});
            return parts;
          }};
}

/// Invitations name the manager's port, so a port that it once chose stays.
gateway::listening choose_listening(const node_setup& setup) {
  gateway::listening chosen{.interface = gateway_interface(setup), .tls = setup.credentials};
  if (setup.identity.roles.contains(role::registry))
    chosen.usual_port = identity_folder(setup.knobs.string("LOCAL_DIR")).gateway_port().value_or(0);
  return chosen;
}

struct gateway_parts {
  gateway_parts(const node_setup& setup, process::host& helpers)
      : service(setup.knobs, choose_listening(setup), &helpers) {}

  gateway::service service;
  worker_pool disk{1};
};

}  // namespace

role_set listed_roles(const config::settings& knobs) {
  try {
    return membership::parse_roles(knobs.string("DAEMON_LIST"));
  } catch (const input_error& error) {
    knobs.reject("DAEMON_LIST", error.what());
  }
}

void establish_membership(node_setup& setup) {
  role_set roles = listed_roles(setup.knobs);
  if (!setup.knobs.personal()) roles = load_credentials(setup, roles);
  const std::string id = setup.credentials ? setup.credentials->self().id : lone_node;
  const auto place = [&](role which, const char* alias) {
    return roles.contains(which) || !setup.credentials ? id : alias;
  };
  setup.identity = {.id = id,
                    .roles = roles,
                    .host = setup.knobs.string("FULL_HOSTNAME"),
                    .account = user_name(::geteuid()),
                    .has_root = ::geteuid() == 0,
                    .collector = {place(role::collector, aliases::collector), names::collector},
                    .negotiator = {place(role::negotiator, aliases::negotiator), names::negotiator},
                    .registry = {place(role::registry, aliases::manager), names::registry}};
}

std::shared_ptr<void> open_gateway(node_setup& setup, process::host& helpers) {
  auto parts = std::make_shared<gateway_parts>(setup, helpers);
  const std::uint16_t port = parts->service.port();
  node_identity& identity = setup.identity;
  if (identity.contact.empty()) identity.contact = fmt::format("<{}:{}>", net::loopback_address, port);
  const identity_folder folder(setup.knobs.string("LOCAL_DIR"));
  if (identity.roles.contains(role::registry) && folder.gateway_port() != port)
    folder.keep_gateway_port(port);
  if (setup.credentials) setup.recipes.push_back(registry_role(setup, port, parts->disk));

  const gateway::node_facts facts{identity.qualify(setup.knobs.for_subsystem("SCHEDD").string("SCHEDD_NAME")),
                                  identity.contact,
                                  identity.collector,
                                  identity.negotiator,
                                  identity.registry,
                                  identity.id,
                                  identity.roles};
  setup.recipes.push_back(single_actor_role(
      role::gateway, names::gateway, [&open = parts->service, facts] { return open.make_actor(facts); }));
  setup.outside.log(role::gateway, fmt::format("Listening on port {}", port));
  return parts;
}

}  // namespace troupe::actors::node
