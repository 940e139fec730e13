#pragma once

#include <algorithm>
#include <optional>

#include "actors/protocol/claim_messages.hpp"

namespace troupe::actors::execute {

/// The slot's side of a claim's lease. It runs from the sending of the last message that the shadow is known
/// to have heard, so it always ends before the server, which counts from the hearing, gives the job to
/// another slot.
class lease {
public:
  explicit lease(time_point now = {}) : heard_(now), last_beat_(now) {}

  void set_term(duration term) { term_ = term; }

  /// The shadow has answered what was sent at `sent`.
  void confirm(time_point sent) { heard_ = std::max(heard_, sent); }

  time_point deadline() const { return heard_ + term_; }

  /// A third of the way through the term, and then more often until one is answered.
  time_point next_beat() const { return std::max(heard_ + term_ / 3, last_beat_ + term_ / 12); }
  void beat(time_point now) { last_beat_ = now; }

  /// The deadline, if the keeper should learn of it. One that is only a little later is not worth a message
  /// for each job.
  std::optional<time_point> news_for_keeper() {
    if (told_ && *told_ <= deadline() && deadline() < *told_ + term_ / 10) return std::nullopt;
    return told_ = deadline();
  }

  TROUPE_FIELDS(MSGPACK_NVP("term", term_), MSGPACK_NVP("heard", heard_))

private:
  duration term_ = opening_lease;
  time_point heard_;
  time_point last_beat_;
  std::optional<time_point> told_;
};

}  // namespace troupe::actors::execute
