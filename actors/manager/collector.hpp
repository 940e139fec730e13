#pragma once

#include <map>
#include <memory>
#include <set>

#include "actors/protocol/actor.hpp"
#include "actors/protocol/gateway_messages.hpp"
#include "actors/protocol/link_messages.hpp"
#include "actors/protocol/listing_messages.hpp"
#include "actors/protocol/machine_ads.hpp"

namespace troupe::actors::manager {

/// Keeps the newest ads of machines, servers, submitters and nodes, tells negotiators what machines offer,
/// and relays all of it to the collector above.
///
/// Ads are filed under the address of their author, which the link has proved, so no node can touch
/// another's. A collector below is believed about the authors that reach this one in no other way.
class collector : public actor {
public:
  /// An author that stays silent this long is forgotten.
  static constexpr auto lifetime = 5 * report_interval;
  static constexpr std::size_t most_posted_ads_of_a_node = 100'000;

  /// All that a collector leaves to the next when its role starts again. Their links stay up, so nothing else
  /// tells them of that.
  struct contacts {
    std::set<address> watchers;
    /// With the node that each one's reports come from.
    std::map<address, std::string> machines;
  };

  collector() = default;
  explicit collector(std::shared_ptr<contacts> inherited) : contacts_(std::move(inherited)) {}

  void wake() override;

private:
  struct author {
    /// The node that the reports come from: the author's own, or a collector's.
    std::string via;
    time_point heard;
    std::int64_t heard_date = 0;
    /// Only a machine has these.
    machine_ads machine;
    std::vector<shared_ad> ads;
  };
  struct posted_ad {
    shared_ad ad;
    time_point expires;
  };
  /// By MyType and Name, in lower case.
  using posted_ads = std::map<std::pair<std::string, std::string>, posted_ad>;
  /// Collector → itself: a listing of many ads lets other messages pass between its steps.
  struct listing {
    requester asker;
    list_ads query;
    /// The first author that it has not come to.
    address next;
    ads_found found;
  };

  void start() override;
  bool receive(const message& content) override;
  void on_machine(const machine_report& report);
  void on_server(const server_report& report);
  void on_node(const node_ads& report);
  void on_advertise(const advertise_ads& request);
  void on_relayed_machine(const relayed_machine& relayed);
  void on_relayed_ads(const relayed_ads& relayed);
  void on_resend_relayed(const resend_relayed& request);
  void on_terms(const collector_terms& terms);
  void on_peer_up(const peer_up& peer);
  void on_peer_down(const peer_down& peer);
  void on_watch(const watch_offers&);
  void on_find(const find_ads& query);
  void on_list(const list_ads& query);
  void on_listing(listing& begun);

  bool believes_relay_of(const address& source) const;
  author& hear(const address& source, const std::string& via);
  bool take_report(const address& source, const machine_report& report);
  void take_ads(const address& source, const std::string& via, std::vector<shared_ad> ads);
  void publish(const address& source, const posted_ads& posted);
  void forget(const address& source, std::string_view cause);
  void forget_if(const std::function<bool(const author&)>& is_gone, std::string_view cause);
  void relay_whole(const address& source, const author& entry) const;
  void announce(const offer_changed& change) const;

  collector_terms terms_;
  std::map<address, author> authors_;
  /// What admins have posted through each gateway. `authors_` has a copy.
  std::map<address, posted_ads> posted_;
  std::shared_ptr<contacts> contacts_ = std::make_shared<contacts>();
};

}  // namespace troupe::actors::manager
