#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "actors/protocol/actor.hpp"
#include "actors/protocol/link_messages.hpp"
#include "actors/protocol/monitoring_messages.hpp"
#include "actors/protocol/network_messages.hpp"

namespace troupe::actors::broker {

/// Joins nodes that cannot dial each other. Where the caller is public, it asks the target to dial back.
/// Between two private networks it copies bytes, which are the two nodes' own TLS session.
///
/// It holds at most `circuit_window` for each direction of a circuit, and one circuit from a node to another.
class broker : public actor {
public:
  void wake() override;

private:
  using node_pair = std::pair<std::string, std::string>;

  struct circuit_end {
    std::string node;
    /// What it has sent, and the other end has not taken.
    std::size_t in_flight = 0;
    traffic* sent = nullptr;
  };
  /// The caller comes first.
  using circuit = std::array<circuit_end, 2>;

  void start() override;
  bool receive(const message& content) override;
  void on_card(peer_card& linked);
  void on_peer_down(const peer_down& lost);
  void on_ask_dial_back(const ask_dial_back& request);
  void on_open(const open_circuit& request);
  void on_data(circuit_data& data);
  void on_credit(const circuit_credit& credit);
  void on_closed(const circuit_closed& end);
  void on_ask_traffic(const ask_traffic& question);
  void on_count_relayed(const count_relayed&);

  /// Why the sender may not reach `target` by this kind of route. Empty if it may.
  std::string objection(const std::string& target, net::route_kind kind, const std::string& detour) const;
  /// The sender's end of a circuit and the other end, or nulls if it has none of that id.
  std::pair<circuit_end*, circuit_end*> ends_of(std::uint64_t id);
  void close(std::uint64_t id, const std::string& cause);

  std::map<std::string, node_card> linked_;
  std::map<std::uint64_t, circuit> circuits_;
  /// By caller and target.
  std::map<node_pair, std::uint64_t> circuit_ids_;
  /// By sender and receiver.
  std::map<node_pair, traffic> counted_;
  std::uint64_t all_bytes_ = 0;
  /// When each node that has lost its link will lose its counts too. No circuit points to those.
  std::map<std::string, time_point> departed_;
};

}  // namespace troupe::actors::broker
