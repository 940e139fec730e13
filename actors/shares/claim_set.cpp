#include "actors/shares/claim_set.hpp"

namespace troupe::actors::shares {

void claim_set::add(held_claim claim) {
  content& own = to_change();
  const auto [added, is_new] = own.claims.insert(std::move(claim));
  if (is_new) ++own.costs[{added->weight, added->limits}];
}

void claim_set::remove(const held_claim& claim) {
  content& own = to_change();
  const auto gone = own.claims.extract(claim);
  if (!gone) return;
  const auto cost = own.costs.find({gone.value().weight, gone.value().limits});
  if (--cost->second == 0) own.costs.erase(cost);
}

const claim_set::content& claim_set::view() const {
  static const content none;
  return content_ ? *content_ : none;
}

claim_set::content& claim_set::to_change() {
  if (content_.use_count() != 1) content_ = std::make_shared<content>(view());
  return *content_;
}

}  // namespace troupe::actors::shares
