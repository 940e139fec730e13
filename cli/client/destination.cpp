#include "cli/client/destination.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/client/login.hpp"
#include "runtime/config/joined.hpp"
#include "runtime/system/platform.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

/// The host of `host`, `host:port` or `<host:port?more>`.
std::string_view host_part(std::string_view address) {
  if (address.starts_with('<')) address.remove_prefix(1);
  return address.substr(0, address.find_first_of(":?>"));
}

std::string_view port_part(std::string_view address) {
  address = address.substr(0, address.find_first_of("?>"));
  const auto colon = address.find(':');
  return colon == std::string_view::npos ? "" : address.substr(colon + 1);
}

bool is_this_host(std::string_view host, const node_info& node) {
  const std::array<std::string_view, 5> names{"localhost", "127.0.0.1", this_host().short_name,
                                              this_host().full_name, host_part(node.address)};
  return std::ranges::any_of(names, [&](std::string_view name) { return iequals(host, name); });
}

/// A server is `host` or `name@host`. A bare host may be another server's whole name, which the gateway
/// knows.
bool names_own_server(std::string_view wanted, const node_info& node) {
  const std::string_view name = node.name;
  if (!node.has_queue) return false;
  if (iequals(wanted, name) || iequals(wanted, name.substr(0, name.find('@')))) return true;
  return is_this_host(wanted, node) && !iequals(wanted, name.substr(name.find('@') + 1));
}

bool names_pool(std::string_view wanted, std::string_view manager, const node_info& node) {
  const auto port = port_part(wanted);
  const auto own_port = port_part(manager).empty() ? "9618" : port_part(manager);
  if (!port.empty() && port != own_port && port != port_part(node.address)) return false;
  return iequals(host_part(wanted), host_part(manager)) || is_this_host(host_part(wanted), node);
}

void require_pool(const std::string& wanted, const config::settings& settings, const node_info& node) {
  const std::string manager = settings.find("COLLECTOR_HOST").value_or(node.collector_host);
  if (names_pool(wanted, manager, node) || names_pool(wanted, node.collector_host, node)) return;
  throw input_error(
      fmt::format("-pool {}: this node's pool is on {}. To reach another, use 'troupe login' on a machine "
                  "without a node.",
                  wanted, manager.empty() ? this_host().full_name : manager));
}

}  // namespace

void destination::add_to(flags& line) {
  line.on("n|ame SERVER", "this queue server of the pool", name);
  line.on("p|ool HOST[:PORT]", "the pool, which must be this node's", pool);
}

void destination::add_with_global_to(flags& line) {
  line.on("g|lobal", "every queue server of the pool", global);
  add_to(line);
}

void destination::add_mirror_to(flags& line) {
  line.on("mirror", "ask the mirror's database, and no server", mirror);
}

endpoint endpoint_of(const config::settings& settings) {
  const std::filesystem::path local_dir = settings.string("LOCAL_DIR");
  endpoint found;
  found.socket = local_dir / "gateway.sock";
  if (settings.personal() && !std::filesystem::exists(config::joined_file(local_dir))) {
    found.personal = personal_node{.program = std::filesystem::read_symlink("/proc/self/exe"),
                                   .local_dir = local_dir,
                                   .console = std::filesystem::path(settings.string("LOG")) / "console"};
  }
  return found;
}

client connect(const config::settings& settings, const destination& wanted) {
  if (wanted.global && !wanted.name.empty()) throw input_error("-global cannot go with -name");
  const std::optional<endpoint> login = saved_login(settings);
  client gateway(login ? *login : endpoint_of(settings));
  if (!wanted.pool.empty()) require_pool(wanted.pool, settings, gateway.node());
  if (wanted.name.empty() || names_own_server(wanted.name, gateway.node())) return gateway;
  gateway.select(one_line(wanted.name));
  try {
    gateway.node();
  } catch (const input_error& fault) {
    throw input_error(fmt::format("-name {}: {}", wanted.name, fault.what()));
  }
  return gateway;
}

bool for_each_server(client& gateway, const std::function<void(client&)>& use) {
  const server_roll roll = gateway.servers();
  bool all_answered = roll.is_complete;
  if (!roll.is_complete) warn("the manager does not answer, so the pool may have other queue servers");
  for (const queue_server& each : roll.servers) {
    endpoint there = gateway.where();
    there.server = each.id;
    there.own_jobs_only = true;
    try {
      client server(std::move(there));
      use(server);
    } catch (const input_error& fault) {
      std::fflush(stdout);
      fmt::print(stderr, "\n-- Failed to fetch ads from: {}\n{}\n", one_line(each.name),
                 one_line(fault.what()));
      all_answered = false;
    }
  }
  return all_answered;
}

}  // namespace troupe::cli
