#pragma once

#include <list>
#include <map>
#include <string>

#include "actors/link/link_settings.hpp"
#include "net/authority.hpp"
#include "tests/kit/memory_wires.hpp"
#include "tests/kit/pool.hpp"

namespace troupe::testing {

struct node_options {
  /// Where the node really is, whatever its knobs say. Only its own site can dial it; empty is public.
  std::string site;
  /// Changes what the link is started with, such as its certificate.
  std::function<void(actors::link::link_settings&)> tamper;
  /// Gives it a processor and a steady clock of its own.
  std::optional<clock_skew> clock;
};

/// Several scripted nodes of one pool, on one scheduler and one clock: whichever of them passes time passes
/// it for all. Their messages are serialized, encrypted and relayed by the product's own link and broker,
/// over sockets in memory.
class network {
public:
  enum class links : std::uint8_t {
    tls,
    /// Much quicker: no TLS, and credentials that all such networks of the process share.
    clear,
  };

  explicit network(links kind);
  network() : network(links::tls) {}
  network(const network&) = delete;

  /// Starts a node whose id and short host name are `name`, and which runs `roles`, as in DAEMON_LIST. The
  /// first is the manager, at 10.0.0.1:9618. The Nth is at 10.0.0.N:9618, unless NETWORK_INTERFACE says else.
  pool& add(const std::string& name, std::string_view roles, std::string_view knobs = "",
            node_options options = {});

  /// Between two nodes: their connections are reset and their dials refused; or nothing moves and nobody is
  /// told; or all is well again.
  void cut(const pool& a, const pool& b) { wires.set_fault(a.id(), b.id(), memory_wires::fault::cut); }
  void stall(const pool& a, const pool& b) { wires.set_fault(a.id(), b.id(), memory_wires::fault::stalled); }
  void restore(const pool& a, const pool& b) { wires.set_fault(a.id(), b.id(), memory_wires::fault::none); }

  /// The node's key and certificate, and whom it holds to be revoked.
  net::credentials& credentials_of(const pool& node) { return *credentials_.at(node.id()); }

  simulation world;
  memory_wires wires{world};
  const net::authority authority;

private:
  std::shared_ptr<net::credentials> enrol(const net::member& node);

  links links_;
  std::map<std::string, std::shared_ptr<net::credentials>> credentials_;
  std::list<pool> nodes_;
};

}  // namespace troupe::testing
