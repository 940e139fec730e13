#pragma once

#include "actors/queue/job/transition.hpp"
#include "actors/queue/state/selection_walk.hpp"

namespace troupe::actors::queue {

/// A user's command and how far it has come. One that takes several commits is stored with the first, so
/// that a crash cannot leave it half done.
struct job_command {
  job_command() = default;
  job_command(change_jobs request, std::uint64_t later_serial);

  selection_walk walk;
  job_action action = job_action::hold;
  std::string reason;
  int subcode = 0;
  classad::ad attributes;
  std::int64_t amount = 0;

  /// Says whether the job was in a state that allows it.
  bool perform(transition& change) const;

  /// The order is stored once, and the place with each commit.
  std::string order_record() const;
  std::string place_record() const;
  static job_command read(std::string_view order_bytes, std::string_view place_bytes);
};

}  // namespace troupe::actors::queue
