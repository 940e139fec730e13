#include "actors/queue/claim/slot_ads.hpp"

#include <map>
#include <mutex>

#include "actors/protocol/machine_ads.hpp"

namespace troupe::actors::queue {

namespace {

/// For each machine, the ad that its later slots are chained to, for as long as one of them lives.
class eldest_slots {
public:
  shared_ad find(const address& machine) {
    const std::scoped_lock lock(mutex_);
    const auto found = ads_.find(machine);
    return found == ads_.end() ? nullptr : found->second.lock();
  }

  void remember(const address& machine, const shared_ad& slot) {
    const std::scoped_lock lock(mutex_);
    ads_[machine] = slot;
    if (ads_.size() < sweep_at_) return;
    std::erase_if(ads_, [](const auto& entry) { return entry.second.expired(); });
    sweep_at_ = 2 * ads_.size();
  }

private:
  std::mutex mutex_;
  std::map<address, std::weak_ptr<const classad::ad>> ads_;
  std::size_t sweep_at_ = 0;
};

}  // namespace

shared_ad share_with_siblings(const address& machine, const shared_ad& slot) {
  if (slot->parent()) return slot;  // It is from this node, and shares its machine's ad already.
  static eldest_slots eldest;
  if (shared_ad sibling = eldest.find(machine)) {
    ad_change change = change_between(*sibling, *slot);
    if (change.erased.empty() && 2 * change.set.size() < slot->size()) {
      change.set.set_parent(std::move(sibling));
      return share(std::move(change.set));
    }
  }
  eldest.remember(machine, slot);
  return slot;
}

}  // namespace troupe::actors::queue
