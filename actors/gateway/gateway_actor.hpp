#pragma once

#include <map>
#include <optional>
#include <set>

#include "actors/gateway/forwarding/inbound_desk.hpp"
#include "actors/gateway/forwarding/outbound_desk.hpp"
#include "actors/gateway/forwarding/reach.hpp"
#include "actors/gateway/forwarding/server_directory.hpp"
#include "actors/gateway/inquiry.hpp"
#include "actors/protocol/actor.hpp"
#include "actors/protocol/link_messages.hpp"
#include "actors/protocol/node_messages.hpp"

namespace troupe::actors::gateway {

/// Carries the service's questions to the roles and their answers back, and sees that none waits for ever.
/// Whatever takes time happens on the service's threads.
class gateway_actor : public actor {
public:
  struct hooks {
    /// Learns where to send each `inquiry`, and `stop_node`.
    std::function<void(mailbox)> started;
    std::function<duration()> quiet_for;
    /// Serves the requests that other gateways forward.
    std::shared_ptr<backstage> stage;
  };

  /// Waiting is counted in ticks, so the time that a node spends stopped fails nothing.
  static constexpr std::chrono::seconds tick{5};
  static constexpr int collector_ticks = 8;
  static constexpr int server_ticks = 120;
  /// For another node, while this one has no link to a collector.
  static constexpr int unlinked_ticks = 2;

  gateway_actor(role_set roles, hooks service) : roles_(roles), service_(std::move(service)) {}
  void wake() override;

private:
  struct open_question {
    address role;
    answer_slot answer;
    /// A read of the feed is repeated instead of failed.
    std::optional<read_feed> repeat;
    /// A question to the pool that changes nothing is put again when a link comes back.
    std::optional<message> harmless = {};
    int ticks_waited = 0;
  };

  struct forwarding_desks {
    forwarding_desks(context& world, std::shared_ptr<backstage> stage)
        : directory(world, !is_alone(*stage) && may_vouch(stage->facts())),
          outbound(world),
          inbound(world, std::move(stage)) {}

    server_directory directory;
    outbound_desk outbound;
    inbound_desk inbound;
  };

  void start() override;
  bool receive(const message& content) override;

  void on_inquiry(inquiry& asked);
  void on_alarm(alarm_order& order);
  void on_note(const gateway_note& note);
  void on_peer_up(const peer_up& peer);
  void on_peer_down(const peer_down& peer);
  void on_stop(const stop_node& order);
  void on_server_restarted(const server_restarted&);
  void on_ask_activity(const ask_activity&);

  void count_tick();
  void expect_tick();
  bool is_local(const address& role) const;
  int patience_for(const address& role) const;
  void ask(open_question waiting, message question);
  void abandon(const std::function<bool(open_question&)>& is_lost, std::string_view what_happened);

  role_set roles_;
  hooks service_;
  std::set<std::string> linked_collectors_;
  std::map<std::uint64_t, open_question> open_;
  std::uint64_t last_ticket_ = 0;
  std::optional<time_point> next_tick_;
  std::multimap<time_point, std::function<void()>> alarms_;
  std::optional<forwarding_desks> forwarding_;
};

}  // namespace troupe::actors::gateway
