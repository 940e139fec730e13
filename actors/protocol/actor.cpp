#include "actors/protocol/actor.hpp"

#include <fmt/format.h>

namespace troupe::actors {

void actor::begin(context& world) {
  world_ = &world;
  start();
}

void actor::deliver(const envelope& mail) {
  mail_ = &mail;
  if (!receive(mail.content)) {
    world_->log(fmt::format("{} ignored a {} from {}", world_->self().name, mail.content.type_name(),
                            mail.from.name));
  }
  mail_ = nullptr;
}

void actor::send(const address& to, message content, std::uint64_t ticket) const {
  world_->post(to, {.content = std::move(content), .ticket = ticket});
}

void actor::answer(const requester& waiting, message content) const {
  send(waiting.to, std::move(content), waiting.ticket);
}

}  // namespace troupe::actors
