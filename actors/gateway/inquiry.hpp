#pragma once

#include <functional>
#include <utility>

#include "actors/protocol/gateway_messages.hpp"
#include "actors/protocol/message.hpp"

namespace troupe::actors::gateway {

/// Calls its function exactly once: with the answer, or with a refusal if it is dropped before.
class answer_slot {
public:
  explicit answer_slot(std::function<void(const message&)> take) : take_(std::move(take)) {}
  answer_slot(answer_slot&& other) noexcept : take_(std::exchange(other.take_, nullptr)) {}
  ~answer_slot() {
    if (take_) give_up("the gateway is stopping or starting again");
  }

  void fill(const message& answer) { std::exchange(take_, nullptr)(answer); }
  void give_up(std::string cause) { fill(refusal{refusal::kind::unavailable, std::move(cause)}); }

private:
  std::function<void(const message&)> take_;
};

/// To the gateway's actor, from its service: put `question` to a role.
struct inquiry {
  /// An empty node is this one.
  address role;
  message question;
  /// Filled on the actor's thread.
  answer_slot answer;
};

/// To the gateway's actor: a line for its log.
struct gateway_note {
  std::string line;
};

}  // namespace troupe::actors::gateway
