#include "actors/protocol/machine_ads.hpp"

#include "actors/protocol/attributes.hpp"

namespace troupe::actors {

ad_change change_between(const classad::ad& before, const classad::ad& after) {
  ad_change change;
  for (const auto& [name, content] : after) {
    const classad::expr* old = before.find_own(name);
    if (!old || *old != content) change.set.set(name, content);
  }
  for (const auto& [name, content] : before) {
    if (!after.find_own(name)) change.erased.push_back(name);
  }
  return change;
}

offer_changed machine_ads::apply(const machine_report& report) {
  offer_changed news{.settled = report.settled, .complete = report.complete};
  if (report.complete) *this = {.common = share(report.common)};
  number = report.number;
  const auto change_ad = [&](shared_ad& held, const ad_change& change) {
    classad::ad changed = held ? *held : classad::ad(common);
    changed.update(change.set);
    for (const classad::name& name : change.erased) changed.erase(name);
    return held = share(std::move(changed));
  };
  news.offer = change_ad(offer, report.offer);
  for (const claim_id claim : report.slots_gone) {
    if (const auto gone = slots.extract(claim))
      news.slots_gone.push_back(gone.mapped()->string(attr::name).value_or(""));
  }
  for (const auto& [claim, change] : report.slots) news.slots.push_back(change_ad(slots[claim], change));
  return news;
}

machine_report machine_ads::whole() const {
  machine_report report{
      .number = number, .complete = true, .common = *common, .offer = change_between({}, *offer)};
  for (const auto& [claim, ad] : slots) {
    report.slots.emplace(claim, change_between({}, *ad));
    report.settled.push_back(claim);
  }
  return report;
}

}  // namespace troupe::actors
