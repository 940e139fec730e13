#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "actors/protocol/actor.hpp"

namespace troupe::actors::queue {

/// How many rows the next batch of a large piece of work takes. Batches double while the server is alone, so
/// that there are few syncs, and fall back once a client has had to wait for one.
class stride {
public:
  static constexpr std::size_t shortest = 128;
  static constexpr std::size_t longest = 8192;

  /// A client that has just come is likely to come again.
  static constexpr std::chrono::milliseconds quiet_time{250};

  std::size_t next(std::uint64_t client_requests, time_point now) {
    if (std::exchange(seen_, client_requests) != client_requests && rows_ > 0) alone_from_ = now + quiet_time;
    return rows_ = now >= alone_from_ ? std::clamp(2 * rows_, shortest, longest) : shortest;
  }

private:
  std::size_t rows_ = 0;
  std::uint64_t seen_ = 0;
  time_point alone_from_ = time_point::min();
};

}  // namespace troupe::actors::queue
