#pragma once

#include <map>
#include <memory>
#include <string>

#include "actors/gateway/forwarding/errands.hpp"

namespace troupe::actors::gateway {

/// The part of the gateway's actor that takes requests to other servers' gateways, and holds the client's end
/// of each tunnel.
///
/// A request leaves only after its server has answered a probe. A link keeps messages for a node that is
/// down, and a command that was reported as failed must not take effect when the node returns.
class outbound_desk {
public:
  /// For the first answer of a server that the manager has as up, and of one that it has as down.
  static constexpr std::chrono::seconds patience_when_up{10};
  static constexpr std::chrono::seconds patience_when_down{1};
  /// A request may take any time, as long as its server answers probes.
  static constexpr std::chrono::seconds probe_interval{5};
  static constexpr int most_unanswered_probes = 4;

  explicit outbound_desk(context& world) : world_(world), last_ticket_(world.random() >> 1) {}
  outbound_desk(const outbound_desk&) = delete;
  outbound_desk& operator=(const outbound_desk&) = delete;
  ~outbound_desk();

  bool receive(const envelope& mail);
  /// The link has come or gone. What was on its way is lost.
  void on_link_change(const std::string& node);
  void wake();

private:
  struct trip {
    errand order;
    time_point due;
    /// Of the gateway that got the request.
    std::optional<std::uint64_t> incarnation = {};
    int unanswered_probes = 0;
    std::shared_ptr<net::websocket> socket = {};
  };
  using trip_place = std::map<std::uint64_t, trip>::iterator;

  /// From a client's WebSocket.
  struct client_did {
    std::uint64_t ticket = 0;
    socket_news news;
  };

  void on_errand(errand& order);
  void on_client(client_did& deed);
  void on_alive(trip_place place, const gateway_alive& sign);
  void on_reply(trip_place place, forwarded_reply& reply);
  void on_socket_order(trip_place place, socket_order& order);
  void post(trip_place place, message content) const;
  void fail(trip_place place, std::string_view what_happened);

  context& world_;
  std::map<std::uint64_t, trip> trips_;
  std::uint64_t last_ticket_;
};

}  // namespace troupe::actors::gateway
