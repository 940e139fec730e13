#include "actors/manager/collector.hpp"

#include <fmt/format.h>

#include "actors/protocol/attributes.hpp"

namespace troupe::actors::manager {

bool collector::receive(const message& content) {
  world().wake_at(now() + report_interval);
  return dispatch(content, this, &collector::on_machine, &collector::on_server, &collector::on_watch,
                  &collector::on_find);
}

void collector::on_machine(const machine_report& report) {
  machine_entry& entry = machines_[sender()];
  if (report.complete) entry.slots.clear();
  if (report.complete || report.number == entry.number + 1) {
    entry.number = report.number;
  } else {
    send(sender(), resend_report{});
  }
  entry.heard = now();
  entry.offer = report.offer;
  for (const std::string& name : report.slots_gone) entry.slots.erase(name);
  for (const shared_ad& slot : report.slots) entry.slots[slot->string(attr::name).value_or("")] = slot;
  announce({sender(), report.offer, report.settled});
}

void collector::on_server(const server_report& report) {
  servers_[sender()] = {now(), report};
}

void collector::on_watch(const watch_offers&) {
  watchers_.insert(sender());
  for (const auto& [machine, entry] : machines_) send(sender(), offer_changed{machine, entry.offer});
}

void collector::on_find(const find_ads& query) {
  ads_found found;
  if (query.type == ad_type::machine) {
    for (const auto& [machine, entry] : machines_) {
      found.ads.push_back(entry.offer);
      for (const auto& [name, slot] : entry.slots) found.ads.push_back(slot);
    }
  }
  for (const auto& [server, entry] : servers_) {
    if (query.type == ad_type::schedd) found.ads.push_back(entry.report.server);
    if (query.type == ad_type::submitter) {
      found.ads.insert(found.ads.end(), entry.report.submitters.begin(), entry.report.submitters.end());
    }
  }
  answer(asker(), std::move(found));
}

void collector::wake() {
  const time_point oldest = now() - lifetime;
  std::erase_if(servers_, [&](const auto& server) { return server.second.heard < oldest; });
  std::erase_if(machines_, [&](const auto& machine) {
    if (machine.second.heard >= oldest) return false;
    world().log(fmt::format("Forgetting {}, which has stopped reporting",
                            machine.second.offer->string(attr::name).value_or(machine.first.node)));
    announce({machine.first, nullptr});
    return true;
  });
  if (!machines_.empty() || !servers_.empty()) world().wake_at(now() + report_interval);
}

void collector::announce(const offer_changed& change) const {
  for (const address& watcher : watchers_) send(watcher, change);
}

}  // namespace troupe::actors::manager
