#pragma once

#include <functional>
#include <optional>
#include <variant>

#include "actors/protocol/gateway_messages.hpp"

namespace troupe::actors::queue {

/// The cluster ids that one server may give out.
struct id_space {
  std::int64_t first = 1;
  /// Where ids wrap; without it they run out.
  std::optional<int> last;
  /// Their last two digits.
  std::optional<int> index = {};

  /// The first id from `from` on that is not `in_use`.
  std::variant<int, refusal> next(std::int64_t from, const std::function<bool(int)>& in_use) const;
};

}  // namespace troupe::actors::queue
