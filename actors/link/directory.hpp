#pragma once

#include <map>
#include <string>

#include "actors/protocol/actor.hpp"
#include "actors/protocol/link_messages.hpp"
#include "actors/protocol/network_messages.hpp"

namespace troupe::actors::link {

/// On the manager: how to reach each node. Every node keeps a link to the manager, and its hello is its
/// registration, so the directory needs no disk and lists no dead node for long.
class directory : public actor {
public:
  /// For the nodes that a route's report asks.
  static constexpr std::chrono::seconds patience{3};

  void wake() override;

private:
  struct inquiry {
    requester asking;
    route_report report;
    time_point deadline;
  };

  bool receive(const message& content) override;
  void on_card(peer_card& linked);
  void on_peer_down(const peer_down& lost);
  void on_find(const find_node& question);
  void on_ask_route(const ask_route& question);
  void on_link_state(link_state& state);
  void on_traffic(const relay_traffic& counted);

  /// Throws input_error unless exactly one node fits.
  const node_card& node_called(const std::string& word) const;
  void finish(std::uint64_t ticket);

  std::map<std::string, node_card> cards_;
  /// By ticket, and so by deadline.
  std::map<std::uint64_t, inquiry> inquiries_;
  std::uint64_t last_ticket_ = 0;
};

}  // namespace troupe::actors::link
