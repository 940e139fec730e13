#include "actors/protocol/feed_event.hpp"

#include <array>

namespace troupe::actors {

std::string_view to_string(event_kind kind) {
  static constexpr std::array<std::string_view, 11> names{"submitted", "started",   "evicted",  "terminated",
                                                          "requeued",  "held",      "released", "removed",
                                                          "edited",    "moved_out", "moved_in"};
  return names.at(static_cast<std::size_t>(kind));
}

}  // namespace troupe::actors
