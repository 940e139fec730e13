#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "actors/protocol/actor.hpp"
#include "actors/protocol/role.hpp"
#include "runtime/config/settings.hpp"

namespace troupe::net {
class credentials;
}

namespace troupe::process {
class host;
}

namespace troupe::actors::gateway {

class backstage;

/// What `GET /v1/node` tells.
struct node_facts {
  std::string name;
  /// "<ip:port>"
  std::string address;
  /// Where the pool's other roles are.
  actors::address collector{.name = names::collector};
  actors::address negotiator{.name = names::negotiator};
  actors::address registry{.name = names::registry};
  std::string id = {};
  role_set roles{role::collector, role::negotiator, role::schedd, role::startd};
};

struct listening {
  /// An IPv4 address, beside 127.0.0.1.
  std::string interface = "127.0.0.1";
  /// Taken if GATEWAY_PORT is 0.
  std::uint16_t usual_port = 0;
  /// Without these, the port speaks plain HTTP alone.
  std::shared_ptr<const net::credentials> tls = {};
};

/// Throws input_error for a certificate or a knob of spools that would keep a service from starting.
void check_remote_settings(const config::settings& configured);

/// The gateway's sockets and threads, which outlive its actor. docs/api.md describes what it serves.
class service {
public:
  /// Binds $(LOCAL_DIR)/gateway.sock and GATEWAY_PORT, and loads or creates $(LOCAL_DIR)/token.key. It
  /// blocks, starts threads and may throw. Users' files are reached through `helpers`, which must outlive it.
  explicit service(const config::settings& configured, const listening& where = {},
                   process::host* helpers = nullptr);
  ~service();

  std::uint16_t port() const;
  std::shared_ptr<backstage> stage() const;

  /// Clients are accepted once the first actor has started. While there is none, they get 503.
  std::unique_ptr<actor> make_actor(node_facts facts);

private:
  class state;
  std::shared_ptr<state> state_;
};

}  // namespace troupe::actors::gateway
