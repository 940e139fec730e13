#include "tests/networks/internet.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include "runtime/system/error.hpp"
#include "tests/system/processes.hpp"

namespace troupe::testing {

namespace {

descriptor current_space() {
  return open_file("/proc/thread-self/ns/net", O_RDONLY);
}

void enter_space(const descriptor& space) {
  if (::setns(space.get(), CLONE_NEWNET) != 0) throw_errno("cannot enter a network namespace");
}

void connect_site(const network_space& core, const network_space& site, int number) {
  core.run(fmt::format(R"(
      ip link add site{0} type veth peer name uplink netns {1}
      ip addr add 10.99.{0}.1/24 dev site{0}
      ip link set site{0} up)",
                       number, site.path()));
  site.run(fmt::format(R"(
      ip link set lo up
      ip addr add 192.168.2.3/32 dev lo
      ip addr add 192.168.2.4/32 dev lo
      ip addr add 10.99.{0}.2/24 dev uplink
      ip link set uplink up
      ip route add default via 10.99.{0}.1
      nft 'add table ip site
           add chain ip site out {{ type nat hook postrouting priority 100; }}
           add rule ip site out oifname uplink masquerade
           add chain ip site in {{ type filter hook input priority 0; }}
           add rule ip site in iifname uplink ct state new drop')",
                       number));
}

}  // namespace

network_space::network_space() {
  const descriptor home = current_space();
  if (::unshare(CLONE_NEWNET) != 0) throw_errno("cannot make a network namespace");
  handle_ = current_space();
  enter_space(home);
}

network_space::visit::visit(const network_space& space) : home_(current_space()) {
  enter_space(space.handle_);
}

network_space::visit::~visit() {
  ::setns(home_.get(), CLONE_NEWNET);
}

std::string network_space::run(const std::string& script) const {
  const visit inside(*this);
  const outcome result = child_process({.line = "set -e\n" + script,
                                        .folder = "/",
                                        .environment = {{"PATH", "/usr/sbin:/usr/bin:/sbin:/bin"}}})
                             .finish();
  if (result.status != 0) throw std::runtime_error("cannot set the network up: " + result.err);
  return result.out;
}

std::string network_space::path() const {
  return fmt::format("/proc/{}/fd/{}", ::getpid(), handle_.get());
}

internet::internet() {
  core.run("ip link set lo up; for n in 1 2 3; do ip addr add 10.99.0.$n/32 dev lo; done");
  connect_site(core, campus, 1);
  connect_site(core, lab, 2);
}

std::uint64_t internet::bytes_into_core() const {
  return std::stoull(core.run("awk '/site/ { sum += $2 } END { print sum }' /proc/net/dev"));
}

}  // namespace troupe::testing
