#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <set>

#include "actors/membership/roster.hpp"
#include "actors/protocol/actor.hpp"
#include "actors/protocol/link_messages.hpp"
#include "net/authority.hpp"

namespace troupe::actors::membership {

struct registry_settings {
  net::authority authority;
  /// How other machines reach the manager.
  std::string host;
  std::uint16_t gateway_port = 0;
  /// For the new nodes' COLLECTOR_HOST.
  std::string collector_host;
  /// The ids that the manager's identity folder lists. A store that was restored or salvaged may lack some.
  std::vector<std::string> revoked = {};
};

/// The manager's book of invitations and nodes. It gives out every certificate, and answers only with what is
/// on disk.
class registry : public actor {
public:
  /// A certificate is renewed at this age, which leaves a node two thirds of its lifetime to be away.
  static constexpr std::chrono::seconds renewal_age = net::certificate_lifetime / 3;
  /// A node that has not reported for so long is down.
  static constexpr std::chrono::seconds longest_silence{200};
  /// Expired records are kept for so long, to tell a late node why it is refused.
  static constexpr std::chrono::seconds memory = std::chrono::days(30);

  registry(registry_settings settings, store::store& stored)
      : settings_(std::move(settings)), store_(stored) {}

private:
  struct loaded {
    roster found;
    std::string error;
  };
  struct committed {
    std::string error;
  };

  void start() override;
  bool receive(const message& content) override;
  void on_loaded(loaded& result);
  void on_committed(const committed& result);

  // In registry_joins.cpp.
  void on_invite(const make_invitation& order);
  void on_cancel(const cancel_invitation& order);
  void on_join(const join_pool& joiner);
  void admit(const join_pool& joiner);
  void grant(const std::string& id, store::batch changes);

  void on_report(const node_report& report);
  void on_list(const list_nodes& query);
  void on_revoke(const revoke_node& order);
  void on_peer_up(const peer_up& peer);
  void on_peer_down(const peer_down& peer);

  /// Brings the record's certificate up to date, and says whether it changed.
  bool review_certificate(node_record& node, const node_report& report);
  std::string id_named(const std::string& name) const;
  std::string health_of(const std::string& id, const node_record& node) const;
  std::vector<std::string> revoked_ids() const { return {revoked_.begin(), revoked_.end()}; }

  void commit(store::batch changes, std::function<void()> then = {});
  void commit_and_answer(store::batch changes, message content);

  registry_settings settings_;
  store::store& store_;
  roster roster_;
  /// Every report is answered with them, so they are not sought in the roster.
  std::set<std::string> revoked_;
  /// What came before the roster was read. Absent afterwards.
  std::optional<std::vector<envelope>> early_{std::in_place};
  std::deque<std::function<void()>> after_commits_;
  /// When each node whose link is up last reported.
  std::map<std::string, time_point> heard_;
};

}  // namespace troupe::actors::membership
