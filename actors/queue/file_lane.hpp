#pragma once

#include <memory>

#include "actors/protocol/actor.hpp"
#include "runtime/process/host.hpp"

namespace troupe::actors::queue {

/// A file helper's reply, as it reaches the actor that owns the lane.
struct lane_reply {
  std::uint64_t lane = 0;
  process::file_reply reply;
};

/// An actor's lane to a user's file helper. Its id tells its replies from those of a lane that has been
/// closed.
class file_lane {
public:
  file_lane() = default;
  file_lane(process::host& host, const std::string& owner, context& world)
      : id_(world.random()),
        lane_(host.open_lane(owner, [post = world.own_mailbox(), id = id_](process::file_reply reply) {
          post(lane_reply{id, std::move(reply)});
        })) {}

  explicit operator bool() const { return lane_ != nullptr; }

  void send(process::file_request request) {
    ++unanswered_;
    lane_->send(std::move(request));
  }

  /// Whether the reply is this lane's; if so, it is counted.
  bool take(const lane_reply& mail) {
    if (!lane_ || mail.lane != id_) return false;
    --unanswered_;
    return true;
  }

  std::size_t unanswered() const { return unanswered_; }

private:
  std::uint64_t id_ = 0;
  std::unique_ptr<process::file_lane> lane_;
  std::size_t unanswered_ = 0;
};

}  // namespace troupe::actors::queue
