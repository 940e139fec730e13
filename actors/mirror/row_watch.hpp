#pragma once

#include <map>
#include <optional>

#include "store/mirror/page.hpp"

namespace troupe::actors::mirror {

/// The mirrored rows that may change without an event, and whose turn it is to be looked at again.
class row_watch {
public:
  using digests = std::map<store::row_key, std::size_t>;

  row_watch() = default;
  explicit row_watch(const std::vector<store::row_key>& unsettled);

  /// The database has this page.
  void follow(const store::mirror_page& page);

  /// Does nothing while a round is under way.
  void begin_round();
  bool in_round() const { return next_.has_value(); }
  /// The round's next rows.
  digests take(std::size_t most);

private:
  digests rows_;
  std::optional<store::row_key> next_;
};

}  // namespace troupe::actors::mirror
