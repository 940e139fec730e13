#pragma once

#include <map>

#include "store/mirror/page.hpp"

// Between a server's reader and its mirror, which are in one role, so that none of these is lost. The server
// actor takes no part.
namespace troupe::actors {

namespace names {
inline constexpr const char* reader = "reader";
}  // namespace names

/// Reader → mirror: as the reader starts, and after `follow_store` at each commit that has events.
struct feed_moved {
  std::uint64_t newest_seq = 0;
};

/// Mirror → reader → `store_followed`, once this start of the server is recorded in the store.
struct follow_store {};
struct store_followed {};

/// Mirror → reader → `store::mirror_page`, or a `refusal`.
struct read_mirror_page {
  store::mirror_position after;
  /// Unsettled rows, with their digests. The page has those that differ now.
  std::map<store::row_key, std::size_t> recheck;
  std::size_t most_rows = 5000;
};

}  // namespace troupe::actors
