#include "actors/queue/ids/id_space.hpp"

#include <fmt/format.h>

#include <limits>

namespace troupe::actors::queue {

std::variant<int, refusal> id_space::next(std::int64_t from, const std::function<bool(int)>& in_use) const {
  const std::int64_t step = index ? 100 : 1;
  const std::int64_t end = last.value_or(std::numeric_limits<int>::max());
  const auto first_free = [&](std::int64_t lowest, std::int64_t highest) -> std::optional<int> {
    for (std::int64_t id = lowest + (index.value_or(0) - lowest % step + step) % step; id <= highest;
         id += step) {
      if (!in_use(static_cast<int>(id))) return static_cast<int>(id);
    }
    return std::nullopt;
  };
  from = std::max(from, first);
  if (const auto id = first_free(from, end)) return *id;
  if (!last) {
    return refusal{
        refusal::kind::conflict,
        "Cluster ids have run out at 2^31 - 1. Set SCHEDD_CLUSTER_MAXIMUM_VALUE to let them wrap."};
  }
  if (const auto id = first_free(first, std::min(from - 1, end))) return *id;
  return refusal{
      refusal::kind::conflict,
      fmt::format("Every cluster id up to SCHEDD_CLUSTER_MAXIMUM_VALUE ({}) is in use{}. Wait for jobs "
                  "to end, remove some, or raise it.",
                  end, index || first > 1 ? " or not this server's to give" : "")};
}

}  // namespace troupe::actors::queue
