#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include "actors/protocol/match_messages.hpp"

namespace troupe::actors {

/// What is left of `requests` once `served` jobs of each id have a claim, the earliest first.
inline std::vector<job_request> unserved(std::vector<job_request> requests,
                                         std::map<std::uint64_t, std::int64_t> served) {
  for (job_request& request : requests) {
    const auto found = served.find(request.id);
    if (found == served.end()) continue;
    const std::int64_t covered = std::min(request.count, found->second);
    request.count -= covered;
    found->second -= covered;
  }
  std::erase_if(requests, [](const job_request& request) { return request.count <= 0; });
  return requests;
}

}  // namespace troupe::actors
