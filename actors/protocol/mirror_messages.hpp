#pragma once

#include <cstdint>
#include <string>

// What a queue server's mirror tells others about itself.
namespace troupe::actors {

namespace names {
/// It exists only beside a server that has MIRROR_DATABASE_URL.
inline constexpr const char* mirror = "mirror";
}  // namespace names

/// Gateway → the mirror of its own node → `mirror_status`, at once, whatever the database does.
struct ask_mirror {};
struct mirror_status {
  /// The age of the oldest change that the database may lack; 0 if it has them all.
  std::int64_t lag_seconds = 0;
  /// The feed's events that it is not known to have.
  std::int64_t lag_events = 0;
  /// Why nothing can be written. Empty while all is well.
  std::string fault;
};

}  // namespace troupe::actors
