#include "actors/queue/state/receipt_book.hpp"

#include "actors/queue/state/keys.hpp"
#include "runtime/system/codec.hpp"

namespace troupe::actors::queue {

const receipt* receipt_book::find(const std::string& owner, const std::string& key) const {
  const auto found = by_key_.find({owner, key});
  return found == by_key_.end() ? nullptr : found->second;
}

void receipt_book::add(std::uint64_t serial, receipt issued, store::batch& changes) {
  while (!by_age_.empty()) {
    const auto& [oldest_serial, oldest] = *by_age_.begin();
    if (by_age_.size() < capacity && oldest.time + lifetime_seconds > issued.time) break;
    changes.erase(keys::numbered(keys::kind::receipt, oldest_serial));
    by_key_.erase({oldest.owner, oldest.key});
    by_age_.erase(by_age_.begin());
  }
  changes.put(keys::numbered(keys::kind::receipt, serial), encode(issued));
  restore(serial, std::move(issued));
}

void receipt_book::restore(std::uint64_t serial, receipt stored) {
  const receipt& kept = by_age_[serial] = std::move(stored);
  by_key_[{kept.owner, kept.key}] = &kept;
}

}  // namespace troupe::actors::queue
