// What the node needs to be part of a pool.

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/timex.h>
#include <unistd.h>

#include <set>

#include "actors/link/link_settings.hpp"
#include "actors/membership/identity_folder.hpp"
#include "actors/membership/role_names.hpp"
#include "cli/client/reply.hpp"
#include "cli/doctor/checks.hpp"
#include "net/host_port.hpp"
#include "net/interfaces.hpp"
#include "net/sockets.hpp"
#include "runtime/system/error.hpp"

namespace troupe::cli::doctor {

namespace {

using actors::membership::identity_folder;

constexpr const char* keep_time = "Turn on NTP here and on the manager: timedatectl set-ntp true";

/// The certificate is public, so any account can read it.
std::optional<net::member> certified_member(const patient& node) {
  const identity_folder folder(node.local_dir);
  if (node.knobs.personal() || !folder.has_identity()) return std::nullopt;
  return net::member_in(read_file(folder.path() / "node.pem"));
}

void check_own_port(const patient& node, std::string_view knob, std::uint16_t port, findings& found) {
  if (port == 0) return;
  const std::string named = node.knobs.string("NETWORK_INTERFACE");
  try {
    net::listen_tcp(net::is_ipv4(named) ? named : "0.0.0.0", port);
    found.ok(fmt::format("port {} is free", port));
  } catch (const std::exception& fault) {
    found.problem(fault.what(),
                  fmt::format("'ss -ltnp sport = {}' shows what holds it. Stop that, or change {} or "
                              "NETWORK_INTERFACE.",
                              port, knob));
  }
}

void check_free_ports(const patient& node, findings& found) {
  const auto port_in = [&](const char* knob) {
    return static_cast<std::uint16_t>(node.knobs.integer(knob, 0, UINT16_MAX));
  };
  const std::uint16_t gateway = port_in("GATEWAY_PORT");
  check_own_port(node, "GATEWAY_PORT",
                 gateway != 0 ? gateway : identity_folder(node.local_dir).gateway_port().value_or(0), found);
  if (node.knobs.personal()) return;

  std::uint16_t links = port_in("SHARED_PORT_PORT");
  const char* knob = "SHARED_PORT_PORT";
  const std::string collector = actors::link::address_in(node.knobs, "COLLECTOR_HOST");
  if (links == 0 && node.roles.contains(actors::role::collector) && !collector.empty()) {
    links = net::parse_host_port(collector).port;
    knob = "COLLECTOR_HOST";
  }
  check_own_port(node, knob, links, found);
  if (links != 0 && links == gateway) {
    found.problem(fmt::format("GATEWAY_PORT and {} both name port {}", knob, links),
                  "Give GATEWAY_PORT another, such as 9619.");
  }
}

void check_stations(const patient& node, findings& found) {
  std::set<std::string> tried{""};
  if (node.roles.contains(actors::role::collector))
    tried.insert(actors::link::address_in(node.knobs, "COLLECTOR_HOST"));
  for (const char* knob : {"COLLECTOR_HOST", "MANAGER_HOST", "CCB_ADDRESS"}) {
    const std::string address = actors::link::address_in(node.knobs, knob);
    if (!tried.insert(address).second) continue;
    const net::host_port station = net::parse_host_port(address);
    try {
      net::connect_tcp(station.host, station.port, std::chrono::seconds(5));
      found.ok(fmt::format("{} {} can be reached", knob, address));
    } catch (const std::exception& fault) {
      found.problem(fmt::format("{} {} cannot be reached: {}", knob, address, fault.what()),
                    fmt::format("Start the node there, open its port {} in the firewalls, or correct {}.",
                                station.port, knob));
    }
  }
}

/// The manager notes by its own clock when a node last reported, and a node that is up has done so lately.
void compare_with_manager(const patient& node, const std::string& id, findings& found) {
  constexpr std::int64_t silence_while_up = 200;
  constexpr std::int64_t tolerance = 60;
  const classad::value listed = node.ask("/v1/nodes").evaluate("nodes");
  if (listed.as_list() == nullptr) refuse_reply("nodes");
  for (const classad::expr& each : *listed.as_list()) {
    const classad::value item = classad::evaluate(each, classad::ad());
    const classad::ad* entry = item.as_ad();
    if (entry == nullptr || entry->string("id") != id || entry->string("health") != "up") continue;
    const std::int64_t ahead = net::system_time() - required_integer(*entry, "last_seen");
    if (ahead < -tolerance) {
      found.warning(fmt::format("the clock is at least {} s behind the manager's", -ahead), keep_time);
    } else if (ahead > silence_while_up + tolerance) {
      found.warning(
          fmt::format("the clock is at least {} s ahead of the manager's", ahead - silence_while_up),
          keep_time);
    } else {
      found.ok("the clock is within five minutes of the manager's");
    }
  }
}

}  // namespace

std::string utc_text(std::int64_t seconds) {
  return fmt::format("{:%F %R} UTC", fmt::gmtime(static_cast<std::time_t>(seconds)));
}

void check_secret(const std::filesystem::path& file, findings& found) {
  using std::filesystem::perms;
  std::error_code absent;
  const perms mode = status(file, absent).permissions();
  if (!absent && (mode & (perms::group_all | perms::others_all)) != perms::none)
    found.problem(file.string() + " is open to other accounts", "Run: chmod 600 " + file.string());
}

void check_ports(const patient& node, findings& found) {
  if (node.is_running) {
    const classad::ad facts = node.ask("/v1/node");
    found.ok(fmt::format("the node is at {}, and its gateway on port {}", required_string(facts, "address"),
                         required_integer(facts, "gateway_port")));
  } else {
    check_free_ports(node, found);
  }
  if (!node.knobs.personal()) check_stations(node, found);
  if (found.all().empty()) found.ok("the node takes any that are free");
}

void check_certificates(const patient& node, findings& found) {
  const identity_folder folder(node.local_dir);
  for (const auto& file :
       {node.local_dir / "token.key", folder.path() / "node.key", folder.path() / "authority.key"})
    check_secret(file, found);
  if (node.knobs.personal()) return found.ok("a personal pool needs none");

  const std::string join = "run 'troupe invite' on the manager, and here the line that it prints.";
  const std::optional<net::member> self = certified_member(node);
  if (!self) {
    if (node.knobs.defined("JOIN_CODE")) return found.ok("none yet; the first start joins with JOIN_CODE");
    if (node.roles.contains(actors::role::collector))
      return found.ok("none yet; the first start founds a pool");
    return found.problem("this node has joined no pool, and lacks the role COLLECTOR to found one",
                         "To join one, " + join);
  }
  if (node.is_ours) folder.load();
  const std::string join_anew = fmt::format("Remove {}, then {}", folder.path().native(), join);
  const std::string until = utc_text(self->expires);
  const std::chrono::seconds left(self->expires - net::system_time());
  if (folder.has_authority()) return found.ok("this is the manager, which certifies itself at each start");
  if (left.count() <= 0) return found.problem("the node's certificate expired on " + until, join_anew);
  for (const std::string& role : actors::membership::certified_names(node.roles)) {
    if (!self->roles.contains(role))
      found.problem(fmt::format("DAEMON_LIST has {}, for which the node was not invited", role), join_anew);
  }
  if (left > net::certificate_lifetime / 2) return found.ok("the node's certificate lasts until " + until);
  found.warning("the node's certificate is overdue for renewal, and ends on " + until,
                "Run the node while its manager is up, and it renews itself.");
}

void check_clocks(const patient& node, findings& found) {
  const std::int64_t now = net::system_time();
  timex kept{};
  if (::adjtimex(&kept) == TIME_ERROR && !node.knobs.personal()) {
    found.warning(fmt::format("it is {}, and nothing keeps the clock in step", utc_text(now)), keep_time);
  } else {
    found.ok("it is " + utc_text(now));
  }
  const std::optional<net::member> self = certified_member(node);
  if (!self || identity_folder(node.local_dir).has_authority()) return;
  const std::int64_t issued = self->expires - net::certificate_lifetime.count();
  if (now < issued - net::clock_tolerance.count())
    return found.problem("the clock is behind: the node's certificate was made on " + utc_text(issued),
                         keep_time);
  if (node.is_running) compare_with_manager(node, self->id, found);
}

}  // namespace troupe::cli::doctor
