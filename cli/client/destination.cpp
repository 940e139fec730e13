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

/// A server is `host` or `name@host`, and either half will do.
bool names_server(std::string_view wanted, const node_info& node) {
  const std::string_view name = node.name;
  const auto at = name.find('@');
  return iequals(wanted, name) || iequals(wanted, name.substr(0, at)) ||
         iequals(wanted, name.substr(at + 1)) || is_this_host(wanted, node);
}

bool names_pool(std::string_view wanted, std::string_view manager, const node_info& node) {
  const auto port = port_part(wanted);
  const auto own_port = port_part(manager).empty() ? "9618" : port_part(manager);
  if (!port.empty() && port != own_port && port != port_part(node.address)) return false;
  return iequals(host_part(wanted), host_part(manager)) || is_this_host(host_part(wanted), node);
}

}  // namespace

void destination::add_to(flags& line) {
  line.on("n|ame SERVER", "the queue server, which must be this node", name);
  line.on("p|ool HOST[:PORT]", "the pool, which must be this node's", pool);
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
  client gateway(saved_login(settings).value_or(endpoint_of(settings)));
  if (!wanted.name.empty() && !names_server(wanted.name, gateway.node())) {
    throw input_error(
        fmt::format("-name {}: there is no such queue server here. Commands reach only this node's, {}.",
                    wanted.name, gateway.node().name));
  }
  if (wanted.pool.empty()) return gateway;
  const std::string manager = settings.find("COLLECTOR_HOST").value_or(gateway.node().collector_host);
  if (!names_pool(wanted.pool, manager, gateway.node()) &&
      !names_pool(wanted.pool, gateway.node().collector_host, gateway.node())) {
    throw input_error(fmt::format("-pool {}: Troupe's commands reach only this node's pool, on {}.",
                                  wanted.pool, manager.empty() ? this_host().full_name : manager));
  }
  return gateway;
}

}  // namespace troupe::cli
