#pragma once

#include <vector>

#include "actors/protocol/actor.hpp"

namespace troupe::actors {

/// One end of a conversation in which each message arrives once and in order, though the network may lose
/// some. It keeps what it sent until the peer acknowledges it; the senders' credit windows bound that.
class ordered_link {
public:
  static constexpr std::chrono::seconds first_retry{5};
  static constexpr std::chrono::seconds slowest_retry{60};

  ordered_link(context& world, address peer) : world_(&world), peer_(std::move(peer)) {}

  const address& peer() const { return peer_; }

  void send(message content);

  /// For what is harmless to lose. It carries an acknowledgement too.
  void send_unordered(message content) const;

  /// Call it for all that comes from the peer. False for a repeat, for what follows a gap, and for a bare
  /// receipt.
  bool accept(const envelope& mail);

  /// Call it from `actor::wake`. Sends again what is overdue, and says whether there was any.
  bool retry();

private:
  void post(const message& content, std::uint64_t sequence) const;
  void retry_after(duration delay);

  context* world_;
  address peer_;
  /// The last of these has the number `sent_`.
  std::vector<message> unacknowledged_;
  std::uint64_t sent_ = 0;
  std::uint64_t received_ = 0;
  duration delay_ = first_retry;
  time_point retry_at_;
};

}  // namespace troupe::actors
