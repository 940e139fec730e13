#include "actors/node/node_port.hpp"

#include <future>

#include "actors/link/link_settings.hpp"
#include "net/host_port.hpp"
#include "net/interfaces.hpp"
#include "net/sockets.hpp"
#include "runtime/system/error.hpp"
#include "store/store.hpp"

namespace troupe::actors::node {

namespace {

constexpr const char* port_key = "Lport";
constexpr const char* every_address = "0.0.0.0";

struct chosen_interface {
  std::string bound;
  std::string advertised;
};

/// The first address of this machine that the knob's addresses, names or patterns fit.
std::string address_named_by(const config::settings& knobs, std::string_view knob) {
  const std::vector<std::string> patterns = knobs.list(knob);
  if (patterns.size() == 1 && net::is_ipv4(patterns.front())) return patterns.front();
  for (const std::string& pattern : patterns) {
    if (const auto fitting = net::own_addresses(pattern); !fitting.empty()) return fitting.front();
  }
  knobs.reject(knob, "no network interface of this machine fits it");
}

/// `collector` is COLLECTOR_HOST's host, or empty.
chosen_interface choose_interface(const config::settings& knobs, const std::string& collector) {
  const auto definition = knobs.definition_of("NETWORK_INTERFACE");
  const bool is_set =
      definition && definition->where.file != "<Default>" && knobs.defined("NETWORK_INTERFACE");
  const std::string named = knobs.string("NETWORK_INTERFACE");
  if (is_set && named != "*" && named != every_address) {
    const std::string address = address_named_by(knobs, "NETWORK_INTERFACE");
    return {address, address};
  }
  if (!is_set && (collector.empty() || collector == "localhost" || net::is_loopback(collector)))
    return {net::loopback_address, net::loopback_address};

  const std::vector<std::string> targets = net::look_up_host(collector);
  std::string address = targets.empty() ? "" : net::address_toward(targets.front());
  if (address.empty() || net::is_loopback(address)) {
    const std::vector<std::string> all = net::own_addresses("*");
    address = all.empty() ? net::loopback_address : all.front();
  }
  return {every_address, address};
}

/// Empty if the node has no other for its private network.
std::string private_interface(const config::settings& knobs) {
  constexpr std::string_view knob = "PRIVATE_NETWORK_INTERFACE";
  return knobs.defined(knob) ? address_named_by(knobs, knob) : "";
}

std::uint16_t configured_port(const config::settings& knobs) {
  return static_cast<std::uint16_t>(knobs.integer("SHARED_PORT_PORT", 0, UINT16_MAX));
}

/// 0 if there is none.
std::uint16_t last_port(store::store& stored) {
  std::promise<std::optional<std::string>> record;
  stored.read([&](const store::snapshot& disk) {
    try {
      record.set_value(disk.get(port_key));
    } catch (const std::exception&) {
      record.set_exception(std::current_exception());
    }
  });
  return static_cast<std::uint16_t>(to_integer(record.get_future().get().value_or("")).value_or(0));
}

}  // namespace

node_port::node_port(const config::settings& knobs, role_set roles, store::store& stored) {
  const std::string collector_address = link::address_in(knobs, "COLLECTOR_HOST");
  const net::host_port collector =
      collector_address.empty() ? net::host_port{"", 0} : net::parse_host_port(collector_address);
  const chosen_interface usual = choose_interface(knobs, collector.host);
  addresses_ = {usual.bound};
  const std::string inner = private_interface(knobs);
  if (!inner.empty() && usual.bound != every_address && usual.bound != inner) addresses_.push_back(inner);

  std::uint16_t fixed = configured_port(knobs);
  if (fixed == 0 && roles.contains(role::collector)) fixed = collector.port;
  const std::uint16_t last = last_port(stored);
  const bool likes_default = last == 0 && roles.contains(role::collector) && collector_address.empty();
  try {
    bind(fixed != 0 ? fixed : likes_default ? net::default_node_port : last);
  } catch (const input_error&) {
    if (fixed != 0) throw;
    bind(0);
  }
  if (port_ != last) {
    store::batch change;
    change.put(port_key, std::to_string(port_));
    stored.commit(std::move(change), [](const std::string&) {});  // Without it, the next start takes another.
  }

  contact_.address = net::to_string({usual.advertised, port_});
  if (!inner.empty()) contact_.private_address = net::to_string({inner, port_});
}

void node_port::check(const config::settings& knobs) {
  private_interface(knobs);
  configured_port(knobs);
}

void node_port::bind(std::uint16_t port) {
  std::vector<descriptor> bound;
  for (const std::string& address : addresses_) {
    bound.push_back(net::listen_tcp(address, port));
    port = net::local_port(bound.back().get());
  }
  port_ = port;
  listeners_ = std::move(bound);
}

std::vector<descriptor> node_port::open() {
  if (listeners_.empty()) bind(port_);
  return std::exchange(listeners_, {});
}

}  // namespace troupe::actors::node
