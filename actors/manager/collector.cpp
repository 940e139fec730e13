#include "actors/manager/collector.hpp"

#include <fmt/format.h>

#include <utility>

#include "actors/protocol/attributes.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::manager {

namespace {

constexpr std::size_t ads_listed_at_once = 2000;

std::pair<std::string, std::string> posting_key(const classad::ad& ad, const classad::name& type_attribute) {
  return {to_lower(ad.string(type_attribute).value_or("")), to_lower(ad.string(attr::name).value_or(""))};
}

}  // namespace

void collector::start() {
  for (const auto& [machine, via] : std::exchange(contacts_->machines, {})) {
    if (via == machine.node) {
      send(machine, resend_report{});
    } else {
      send({via, names::collector}, resend_relayed{machine});
    }
  }
}

bool collector::receive(const message& content) {
  world().wake_at(now() + report_interval);
  return dispatch(content, this, &collector::on_machine, &collector::on_server,
                  &collector::on_relayed_machine, &collector::on_relayed_ads, &collector::on_node,
                  &collector::on_watch, &collector::on_find, &collector::on_list, &collector::on_advertise,
                  &collector::on_resend_relayed, &collector::on_terms, &collector::on_peer_up,
                  &collector::on_peer_down, &collector::on_listing);
}

void collector::on_machine(const machine_report& report) {
  if (!take_report(sender(), report)) send(sender(), resend_report{});
}

void collector::on_server(const server_report& report) {
  std::vector<shared_ad> ads = report.submitters;
  ads.push_back(report.server);
  take_ads(sender(), sender().node, std::move(ads));
}

void collector::on_node(const node_ads& report) {
  take_ads(sender(), sender().node, report.ads);
}

void collector::on_relayed_machine(const relayed_machine& relayed) {
  if (believes_relay_of(relayed.source) && !take_report(relayed.source, relayed.report))
    send(sender(), resend_relayed{relayed.source});
}

void collector::on_relayed_ads(const relayed_ads& relayed) {
  if (believes_relay_of(relayed.source)) take_ads(relayed.source, sender().node, relayed.ads);
}

/// This also ends a report's way round a ring of collectors.
bool collector::believes_relay_of(const address& source) const {
  const auto known = authors_.find(source);
  return known == authors_.end() ? source.node != world().self().node : known->second.via == sender().node;
}

collector::author& collector::hear(const address& source, const std::string& via) {
  author& entry = authors_[source];
  entry.via = via;
  entry.heard = now();
  entry.heard_date = unix_time();
  return entry;
}

bool collector::take_report(const address& source, const machine_report& report) {
  const auto known = authors_.find(source);
  if (!report.complete && (known == authors_.end() || !known->second.machine.follows(report))) return false;
  if (report.complete) contacts_->machines[source] = sender().node;
  offer_changed news = hear(source, sender().node).machine.apply(report);
  news.machine = source;
  announce(news);
  if (terms_.view) send(*terms_.view, relayed_machine{source, report});
  return true;
}

void collector::take_ads(const address& source, const std::string& via, std::vector<shared_ad> ads) {
  if (ads.empty()) return forget(source, "its site's collector has lost it");
  if (terms_.view) send(*terms_.view, relayed_ads{source, ads});
  hear(source, via).ads = std::move(ads);
}

void collector::on_advertise(const advertise_ads& request) {
  posted_ads& posted = posted_[sender()];
  std::size_t changed = 0;
  for (const shared_ad& ad : request.ads) {
    if (!request.invalidate) {
      auto key = posting_key(*ad, attr::my_type);
      if (posted.size() >= most_posted_ads_of_a_node && !posted.contains(key)) continue;
      const auto seconds = ad->integer("ClassAdLifetime").value_or(terms_.posted_lifetime.count());
      posted[std::move(key)] = {
          ad, now() + std::chrono::seconds(std::clamp<std::int64_t>(seconds, 0, INT32_MAX))};
      ++changed;
    } else if (const auto key = posting_key(*ad, attr::target_type); !key.second.empty()) {
      changed += posted.erase(key);
    } else if (const classad::expr* wanted = ad->find(attr::requirements)) {
      changed += std::erase_if(posted, [&](const auto& each) {
        return (key.first.empty() || key.first == each.first.first) &&
               classad::evaluate(*wanted, *each.second.ad, each.second.ad.get(), unix_time()).is_true();
      });
    }
  }
  publish(sender(), posted);
  answer(asker(), ads_changed{static_cast<std::int64_t>(changed)});
}

void collector::publish(const address& source, const posted_ads& posted) {
  std::vector<shared_ad> ads;
  ads.reserve(posted.size());
  for (const auto& [key, each] : posted) {
    ads.push_back(each.ad);
    world().wake_at(each.expires);
  }
  take_ads(source, source.node, std::move(ads));
}

void collector::on_terms(const collector_terms& terms) {
  terms_ = terms;
  for (const auto& [source, entry] : authors_) relay_whole(source, entry);
}

void collector::on_resend_relayed(const resend_relayed& request) {
  if (const auto known = authors_.find(request.source); known != authors_.end())
    relay_whole(known->first, known->second);
}

void collector::relay_whole(const address& source, const author& entry) const {
  if (!terms_.view) return;
  if (entry.machine.offer) {
    send(*terms_.view, relayed_machine{source, entry.machine.whole()});
  } else {
    send(*terms_.view, relayed_ads{source, entry.ads});
  }
}

void collector::on_peer_up(const peer_up& peer) {
  // Links tell machines and servers themselves, but not the node actor.
  send({peer.node, names::node}, resend_report{});
  if (!peer.roles.contains(role::collector)) return;
  for (const auto& [source, entry] : authors_) relay_whole(source, entry);
}

void collector::on_peer_down(const peer_down& peer) {
  std::erase_if(contacts_->watchers, [&](const address& watcher) { return watcher.node == peer.node; });
  std::erase_if(posted_, [&](const auto& posted) { return posted.first.node == peer.node; });
  forget_if([&](const author& entry) { return entry.via == peer.node; }, "the link to it is down");
}

void collector::on_watch(const watch_offers&) {
  contacts_->watchers.insert(sender());
  for (const auto& [source, entry] : authors_) {
    if (!entry.machine.offer) continue;
    offer_changed all{.machine = source, .offer = entry.machine.offer, .complete = true};
    for (const auto& [claim, slot] : entry.machine.slots) all.slots.push_back(slot);
    send(sender(), std::move(all));
  }
}

void collector::on_find(const find_ads& query) {
  if (query.type == ad_type::machine) return on_list({"Machine"});
  on_list({query.type == ad_type::schedd ? "Scheduler" : "Submitter"});
}

void collector::on_list(const list_ads& query) {
  listing begun{asker(), query};
  if (!query.after_node.empty()) begun.next.node = query.after_node + '\0';
  on_listing(begun);
}

void collector::on_listing(listing& begun) {
  static const classad::name last_heard{"LastHeardFrom"};
  const list_ads& query = begun.query;
  std::size_t seen = 0;
  for (auto next = authors_.lower_bound(begun.next); next != authors_.end(); ++next) {
    const auto& [source, entry] = *next;
    const bool has_enough = query.enough > 0 && begun.found.ads.size() >= query.enough;
    if (has_enough && begun.found.ads.back()->string(attr::troupe_node) != source.node) break;
    if (seen >= ads_listed_at_once) {
      begun.next = source;
      return send(world().self(), std::move(begun));
    }
    classad::ad stamp{{attr::troupe_node, source.node}, {last_heard, entry.heard_date}};
    if (source.name == names::gateway) stamp.set(attr::troupe_advertised, true);
    const auto show = [&](const shared_ad& ad) {
      ++seen;
      if (!query.type.empty() && !iequals(ad->evaluate(attr::my_type).text(), query.type)) return;
      classad::ad shown = stamp;
      shown.set_parent(ad);
      if (!query.attributes.empty()) {
        shown = shown.projected(classad::closure_of(shown, query.attributes).own);
        shown.set(attr::troupe_node, source.node);
      }
      begun.found.ads.push_back(share(std::move(shown)));
    };
    if (entry.machine.offer) show(entry.machine.offer);
    for (const auto& [claim, slot] : entry.machine.slots) show(slot);
    for (const shared_ad& ad : entry.ads) show(ad);
  }
  answer(begun.asker, std::move(begun.found));
}

void collector::wake() {
  for (auto& [source, posted] : posted_) {
    std::erase_if(posted, [&](const auto& each) { return each.second.expires <= now(); });
    publish(source, posted);
  }
  std::erase_if(posted_, [](const auto& posted) { return posted.second.empty(); });
  forget_if([&](const author& entry) { return entry.heard < now() - lifetime; }, "it has stopped reporting");
  if (!authors_.empty()) world().wake_at(now() + report_interval);
}

void collector::forget_if(const std::function<bool(const author&)>& is_gone, std::string_view cause) {
  for (auto next = authors_.begin(); next != authors_.end();) {
    const auto& [source, entry] = *next++;
    if (is_gone(entry)) forget(source, cause);
  }
}

void collector::forget(const address& source, std::string_view cause) {
  const auto gone = authors_.extract(source);
  if (!gone) return;
  contacts_->machines.erase(gone.key());
  if (terms_.view) send(*terms_.view, relayed_ads{gone.key()});
  if (const shared_ad& offer = gone.mapped().machine.offer) {
    world().log(fmt::format("Forgetting {}: {}", offer->string(attr::name).value_or(gone.key().node), cause));
    announce({gone.key(), nullptr});
  }
}

void collector::announce(const offer_changed& change) const {
  for (const address& watcher : contacts_->watchers) send(watcher, change);
}

}  // namespace troupe::actors::manager
