#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

namespace troupe::actors::queue {

/// How many rows the next batch of a large piece of work takes. Batches double while the server is alone, so
/// that there are few syncs, and fall back once a client has had to wait for one.
class stride {
public:
  static constexpr std::size_t shortest = 128;
  static constexpr std::size_t longest = 8192;

  std::size_t next(std::uint64_t client_requests) {
    const bool alone = std::exchange(seen_, client_requests) == client_requests;
    return rows_ = alone ? std::clamp(2 * rows_, shortest, longest) : shortest;
  }

private:
  std::size_t rows_ = 0;
  std::uint64_t seen_ = 0;
};

}  // namespace troupe::actors::queue
