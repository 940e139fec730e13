#include "actors/queue/state/lineage.hpp"

#include <algorithm>

#include "runtime/system/codec.hpp"

namespace troupe::actors::queue {

namespace {

constexpr const char* lineage_key = "M";

}  // namespace

lineage lineage::read(const store::snapshot& stored) {
  lineage found;
  if (const auto bytes = stored.get(lineage_key)) {
    auto kept = decode<record>(*bytes);
    found.id_ = kept.id;
    found.lives_ = std::move(kept.lives);
  }
  return found;
}

store::batch lineage::as_changes() const {
  store::batch changes;
  changes.put(lineage_key, encode(record{id_, lives_}));
  return changes;
}

void lineage::begin_life(std::uint64_t random, std::uint64_t newest_seq) {
  const auto id = static_cast<std::int64_t>(random >> 1 | 1);  // Fits a bigint, and is never 0.
  if (lives_.empty()) id_ = id;
  if (lives_.size() >= most_lives) lives_.erase(lives_.begin());
  lives_.push_back({id, newest_seq});
}

bool lineage::has_passed(const store::mirror_position& position) const {
  const auto found = std::ranges::find(lives_, position.life, &life::id);
  if (position.store != id_ || found == lives_.end()) return false;
  return found + 1 == lives_.end() || position.seq <= (found + 1)->after_seq;
}

}  // namespace troupe::actors::queue
