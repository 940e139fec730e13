#include "actors/link/contact_book.hpp"

#include "runtime/system/codec.hpp"

namespace troupe::actors::link {

namespace {

/// The keys are the first and a node's id, and so come before the second.
constexpr const char* contact_prefix = "Lc";
constexpr const char* after_contacts = "Ld";
constexpr std::int64_t seconds_a_day = 86'400;

}  // namespace

contact_book::contact_book(context& world, store::store& stored) : world_(world), stored_(stored) {
  stored_.read([tell = world.own_mailbox()](const store::snapshot& disk) {
    loaded found;
    try {
      disk.scan(contact_prefix, after_contacts, [&](std::string_view, std::string_view value) {
        found.records.push_back(decode<record>(value));
        return true;
      });
    } catch (const std::exception& fault) {
      found.error = fault.what();
    }
    tell(std::move(found));
  });
}

void contact_book::restore(loaded& found) {
  if (!found.error.empty()) world_.log("ERROR: cannot read all remembered contacts: " + found.error);
  store::batch forgotten;
  for (record& each : found.records) {
    const std::string id = each.card.id;
    if (records_.contains(id)) continue;
    if (world_.unix_time() - each.linked > 30 * seconds_a_day) {
      forgotten.erase(contact_prefix + id);
    } else {
      records_.emplace(id, std::move(each));
    }
  }
  if (!forgotten.empty()) stored_.commit(std::move(forgotten), [](const std::string&) {});
}

void contact_book::remember(const node_card& card) {
  record& known = records_[card.id];
  if (known.card == card && world_.unix_time() - known.linked < seconds_a_day) return;
  known = {card, world_.unix_time()};
  store::batch change;
  change.put(contact_prefix + card.id, encode(known));
  // Nothing waits for it: without the record, the directory still knows.
  stored_.commit(std::move(change), [](const std::string&) {});
}

const node_card* contact_book::find(const std::string& node) const {
  if (const auto found = records_.find(node); found != records_.end()) return &found->second.card;
  if (node != aliases::negotiator) return nullptr;
  const record* newest = nullptr;
  for (const auto& [id, each] : records_) {
    if (each.card.runs(role::negotiator) && (!newest || each.linked > newest->linked)) newest = &each;
  }
  return newest ? &newest->card : nullptr;
}

}  // namespace troupe::actors::link
