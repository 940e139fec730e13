#pragma once

#include <compare>
#include <string>

namespace troupe {

struct job_id {
  int cluster = 0;
  int proc = 0;

  friend auto operator<=>(const job_id&, const job_id&) = default;
};

/// "12.0"
inline std::string to_string(job_id id) {
  return std::to_string(id.cluster) + '.' + std::to_string(id.proc);
}

}  // namespace troupe
