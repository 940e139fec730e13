#include "actors/gateway/gateway_actor.hpp"

#include <fmt/format.h>

namespace troupe::actors::gateway {

void gateway_actor::start() {
  // A late answer to an earlier gateway must not fit one of this one's questions.
  last_ticket_ = world().random() >> 1;
  service_.started(world().own_mailbox());
}

bool gateway_actor::receive(const message& content) {
  if (dispatch(content, this, &gateway_actor::on_inquiry, &gateway_actor::on_stop,
               &gateway_actor::on_server_restarted, &gateway_actor::on_ask_activity)) {
    return true;
  }
  if (auto answered = open_.extract(mail().ticket)) answered.mapped().answer.fill(content);
  return mail().ticket != 0;
}

void gateway_actor::wake() {
  ticking_ = false;
  abandon([](open_question& waiting) { return waiting.ticks_left-- == 0; }, "does not answer");
  if (!open_.empty() && !std::exchange(ticking_, true)) world().wake_at(now() + tick);
}

void gateway_actor::on_inquiry(inquiry& asked) {
  const auto* feed = asked.question.get<read_feed>();
  ask({asked.role, std::move(asked.answer), feed ? std::optional(*feed) : std::nullopt},
      std::move(asked.question));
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
  waiting.ticks_left = waiting.role.name == names::server ? server_ticks : collector_ticks;
  send(waiting.role.node.empty() ? local(waiting.role.name) : waiting.role, std::move(question),
       ++last_ticket_);
  open_.emplace(last_ticket_, std::move(waiting));
  if (!std::exchange(ticking_, true)) world().wake_at(now() + tick);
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
      waiting.answer.give_up(fmt::format("the {} {}", waiting.role.name, what_happened));
    }
  }
}

}  // namespace troupe::actors::gateway
