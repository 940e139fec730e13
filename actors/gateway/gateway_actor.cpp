#include "actors/gateway/gateway_actor.hpp"

#include <fmt/format.h>

#include "actors/protocol/listing_messages.hpp"
#include "actors/protocol/member_messages.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::gateway {
namespace {

/// Why a node with these roles has no actor of that name.
std::optional<std::string_view> absence(role_set roles, std::string_view name) {
  constexpr std::tuple<std::string_view, role, std::string_view> homes[] = {
      {names::server, role::schedd,
       "this node has no queue, since it lacks the role SCHEDD. Use a submit node; 'troupe nodes' lists "
       "them"},
      {names::machine, role::startd, "this node runs no jobs, since it lacks the role STARTD"},
      {names::collector, role::collector, "this node lacks the role COLLECTOR"},
      {names::negotiator, role::negotiator, "this node lacks the role NEGOTIATOR"},
      {names::accountant, role::negotiator, "this node lacks the role NEGOTIATOR"},
      {names::registry, role::registry,
       "this node is not a pool's manager, which alone invites, admits and revokes nodes. A personal pool "
       "has "
       "none: configure a node with 'use ROLE : CentralManager'"},
  };
  for (const auto& [actor_name, home, cause] : homes) {
    if (name == actor_name && !roles.contains(home)) return cause;
  }
  return std::nullopt;
}

}  // namespace

void gateway_actor::start() {
  // A late answer to an earlier gateway must not fit one of this one's questions.
  last_ticket_ = world().random() >> 1;
  service_.started(world().own_mailbox());
  forwarding_.emplace(world(), service_.stage);
}

bool gateway_actor::receive(const message& content) {
  if (dispatch(content, this, &gateway_actor::on_inquiry, &gateway_actor::on_stop,
               &gateway_actor::on_server_restarted, &gateway_actor::on_ask_activity, &gateway_actor::on_note,
               &gateway_actor::on_peer_up, &gateway_actor::on_peer_down, &gateway_actor::on_alarm)) {
    return true;
  }
  auto& [directory, outbound, inbound] = *forwarding_;
  if (directory.receive(mail()) || outbound.receive(mail()) || inbound.receive(mail())) return true;
  const auto asked = open_.find(mail().ticket);
  if (asked == open_.end()) return mail().ticket != 0;
  // Another node cannot answer in the place of this one, or of one that was asked by its id.
  const address& role = asked->second.role;
  if (is_local(sender()) || (!is_local(role) && (role.node.starts_with('@') || role.node == sender().node)))
    open_.extract(asked).mapped().answer.fill(content);
  return true;
}

void gateway_actor::wake() {
  if (next_tick_ && *next_tick_ <= now()) count_tick();
  if (next_tick_) world().wake_at(*next_tick_);
  while (!alarms_.empty() && alarms_.begin()->first <= now()) alarms_.extract(alarms_.begin()).mapped()();
  if (!alarms_.empty()) world().wake_at(alarms_.begin()->first);
  forwarding_->directory.wake();
  forwarding_->outbound.wake();
}

void gateway_actor::count_tick() {
  next_tick_.reset();
  abandon([this](open_question& waiting) { return waiting.ticks_waited++ >= patience_for(waiting.role); },
          "does not answer");
  if (!open_.empty()) expect_tick();
}

void gateway_actor::expect_tick() {
  if (!next_tick_) world().wake_at(next_tick_.emplace(now() + tick));
}

void gateway_actor::on_alarm(alarm_order& order) {
  world().wake_at(alarms_.emplace(now() + order.after, std::move(order.ring))->first);
}

bool gateway_actor::is_local(const address& role) const {
  return role.node.empty() || role.node == world().self().node;
}

int gateway_actor::patience_for(const address& role) const {
  if (role.name == names::server) return server_ticks;
  const bool is_cut_off = !roles_.contains(role::collector) && linked_collectors_.empty();
  return is_cut_off && !is_local(role) ? unlinked_ticks : collector_ticks;
}

void gateway_actor::on_inquiry(inquiry& asked) {
  if (const auto cause = absence(roles_, asked.role.name); cause && is_local(asked.role))
    return asked.answer.fill(refusal{refusal::kind::not_found, std::string(*cause)});
  open_question waiting{asked.role, std::move(asked.answer)};
  if (const auto* feed = asked.question.get<read_feed>()) waiting.repeat = *feed;
  if (!is_local(asked.role) && (asked.question.get<list_ads>() || asked.question.get<list_nodes>()))
    waiting.harmless = asked.question;
  ask(std::move(waiting), std::move(asked.question));
}

void gateway_actor::on_note(const gateway_note& note) {
  world().log(one_line(note.line));
}

void gateway_actor::on_peer_up(const peer_up& peer) {
  forwarding_->directory.on_peer_up(peer);
  forwarding_->outbound.on_link_change(peer.node);
  forwarding_->inbound.on_link_change(peer.node);
  if (!peer.roles.contains(role::collector)) return;
  linked_collectors_.insert(peer.node);
  for (const auto& [ticket, waiting] : open_) {
    if (waiting.harmless) send(waiting.role, *waiting.harmless, ticket);
  }
}

void gateway_actor::on_peer_down(const peer_down& peer) {
  forwarding_->directory.on_peer_down(peer);
  forwarding_->outbound.on_link_change(peer.node);
  forwarding_->inbound.on_link_change(peer.node);
  linked_collectors_.erase(peer.node);
}

void gateway_actor::on_stop(const stop_node& order) {
  send(local(names::node), order);
}

void gateway_actor::on_server_restarted(const server_restarted&) {
  abandon([](const open_question& waiting) { return waiting.role.name == names::server; },
          "has started again");
}

void gateway_actor::on_ask_activity(const ask_activity&) {
  answer(asker(), gateway_activity{service_.quiet_for()});
}

void gateway_actor::ask(open_question waiting, message question) {
  waiting.ticks_waited = 0;
  send(waiting.role.node.empty() ? local(waiting.role.name) : waiting.role, std::move(question),
       ++last_ticket_);
  open_.emplace(last_ticket_, std::move(waiting));
  expect_tick();
}

void gateway_actor::abandon(const std::function<bool(open_question&)>& is_lost,
                            std::string_view what_happened) {
  std::vector<std::uint64_t> lost;
  for (auto& [ticket, waiting] : open_) {
    if (is_lost(waiting)) lost.push_back(ticket);
  }
  for (const auto ticket : lost) {
    open_question waiting = std::move(open_.extract(ticket).mapped());
    if (const auto again = waiting.repeat) {
      ask(std::move(waiting), *again);
    } else {
      waiting.answer.give_up(fmt::format(
          "the {} {}{}", waiting.role.name, what_happened,
          is_local(waiting.role) ? "" : ". Its node may be down; this node's LinkLog has the cause"));
    }
  }
}

}  // namespace troupe::actors::gateway
