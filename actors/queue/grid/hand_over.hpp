#pragma once

#include <optional>
#include <string>

#include "actors/protocol/bridge_messages.hpp"

namespace troupe::actors::queue {

/// What an engaged grid job's row keeps, so that a restart can go on from there. It is all in one attribute,
/// GridHandOver, and so an edit of Iwd or GridResource cannot lose a job that is under way.
struct grid_hand_over {
  std::string ticket;
  std::string resource;
  std::string folder;
  std::string remote_id = {};
  /// Once this is on disk, the remote system may forget the job.
  std::optional<grid_ending> ending = {};

  classad::ad as_attribute() const;
  /// Nothing if the attribute is missing or damaged.
  static std::optional<grid_hand_over> read(const classad::ad& job);
};

}  // namespace troupe::actors::queue
