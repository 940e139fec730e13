#include "runtime/submit/memory_request.hpp"

#include <algorithm>
#include <array>

namespace troupe::submit {

bool names_its_memory(const classad::ad& job) {
  static const classad::name request{"RequestMemory"};
  static const std::array<classad::name, 4> signs{memory_is_named, "RetryRequestMemory", "MaxRequestMemory",
                                                  "NextRequestMemory"};
  const classad::expr* amount = job.find(request);
  if (amount == nullptr || *amount == classad::expr()) return false;
  return *amount != built_in_memory_mib ||
         std::ranges::any_of(signs, [&](const classad::name& sign) { return job.contains(sign); });
}

}  // namespace troupe::submit
