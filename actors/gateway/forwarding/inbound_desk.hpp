#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "actors/gateway/forwarding/tunnel_socket.hpp"

namespace troupe::actors::gateway {

/// The most that a forwarded request or its answer may hold, which is less than a link's frame.
inline constexpr std::size_t most_forwarded_bytes = std::size_t{48} << 20;

/// The part of the gateway's actor that serves other gateways' requests, by the same routes as its clients'.
class inbound_desk {
public:
  inbound_desk(context& world, std::shared_ptr<backstage> stage)
      : world_(world), stage_(std::move(stage)), incarnation_(world.random()) {}
  inbound_desk(const inbound_desk&) = delete;
  inbound_desk& operator=(const inbound_desk&) = delete;
  ~inbound_desk();

  bool receive(const envelope& mail);
  void on_link_change(const std::string& node);

private:
  class link_responder;
  struct tunnel_opened {
    requester origin;
    std::shared_ptr<tunnel_socket> socket;
  };

  void on_probe(const probe_gateway&);
  void on_request(forwarded_request& request);
  void on_news(socket_news& news);
  void on_opened(const tunnel_opened& opened);
  void on_outgoing(const to_origin& outgoing);

  context& world_;
  std::shared_ptr<backstage> stage_;
  std::uint64_t incarnation_;
  /// Of the message being received.
  requester asker_;
  /// By the origin's node and ticket.
  std::map<std::pair<std::string, std::uint64_t>, std::shared_ptr<tunnel_socket>> tunnels_;
};

}  // namespace troupe::actors::gateway
