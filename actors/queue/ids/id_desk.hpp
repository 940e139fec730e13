#pragma once

#include <map>

#include "actors/protocol/link_messages.hpp"
#include "actors/queue/server/desk.hpp"

namespace troupe::actors::queue {

/// The server's side of the pool's id service. The server asks once for its way of numbering, and from then
/// on needs the manager only for sequential ids.
class id_desk : public desk {
public:
  /// With an id from the manager, or else for the server to choose one.
  using taker = std::function<void(std::optional<int> issued)>;
  static constexpr std::chrono::seconds patience{10};

  id_desk(setting where, std::function<void(const std::vector<std::string>&)> on_revoked);

  /// Calls `take` when the server may give out an id, or else refuses the asker.
  void await_id(requester waiting, taker take);
  void wake() override;
  void on_peer_up(const peer_up& peer);

private:
  struct waiter {
    requester asker;
    taker take;
    time_point until;
  };

  bool receive(const message& content) override;
  void on_granted(const ids_granted& granted);
  void on_refused(const ids_refused& refused);
  void on_taken(const id_taken& taken);
  void apply_by(time_point when);
  void serve(std::uint64_t ticket);
  bool is_granted() const;
  address service() const { return {settings().node.registry.node, names::ids}; }

  std::function<void(const std::vector<std::string>&)> on_revoked_;
  std::map<std::uint64_t, waiter> waiters_;
  std::uint64_t last_ticket_;
  std::string refused_for_;
  time_point next_application_;
};

}  // namespace troupe::actors::queue
