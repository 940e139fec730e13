#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <cstdint>

// A store that cannot open a file ends its node, so the last of a process's descriptors are kept for it.
namespace troupe {

/// Claims leave a quarter of all descriptors, and at most 512. Clients may have half of those, so that an
/// admin still gets through.
enum class descriptor_use : std::uint8_t { claim, client };

/// A new descriptor has the lowest free number, and so tells by itself how many are left.
inline bool is_in_reserve(int fd, descriptor_use use) {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const rlim_t reserve = std::min<rlim_t>(limit.rlim_cur / 4, 512) / (use == descriptor_use::client ? 2 : 1);
  return static_cast<rlim_t>(fd) >= limit.rlim_cur - reserve;
}

}  // namespace troupe
