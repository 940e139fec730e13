#pragma once

#include <vector>

#include "runtime/system/fields.hpp"
#include "store/mirror/page.hpp"
#include "store/store.hpp"

namespace troupe::actors::queue {

/// The starts of a mirrored server. Counters alone cannot show that a store was replaced or restored from a
/// backup, since it may have passed the mirror's position again by the time that they meet.
class lineage {
public:
  static constexpr std::size_t most_lives = 1000;

  static lineage read(const store::snapshot& stored);
  store::batch as_changes() const;

  void begin_life(std::uint64_t random, std::uint64_t newest_seq);

  /// Whether this store has been at `position`.
  bool has_passed(const store::mirror_position& position) const;

  std::int64_t store_id() const { return id_; }
  std::int64_t life_id() const { return lives_.back().id; }

private:
  struct life {
    std::int64_t id = 0;
    /// The newest event of the lives before.
    std::uint64_t after_seq = 0;
    TROUPE_FIELDS(id, after_seq)
  };
  struct record {
    std::int64_t id = 0;
    std::vector<life> lives;
    TROUPE_FIELDS(id, lives)
  };

  std::int64_t id_ = 0;
  std::vector<life> lives_;
};

}  // namespace troupe::actors::queue
