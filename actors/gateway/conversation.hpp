#pragma once

#include <functional>
#include <memory>
#include <string>

#include "actors/gateway/backstage.hpp"
#include "net/server.hpp"

namespace troupe::actors::gateway {

/// One request on its way to an answer, in steps that run one after another on the service's workers.
///
/// A step ends by replying or by arranging the next one. If it throws, that is the reply: 400 for an
/// input_error, and otherwise 500. A role's refusal is the reply too.
class conversation : public std::enable_shared_from_this<conversation> {
public:
  using step = std::function<void(conversation&)>;

  conversation(std::shared_ptr<backstage> stage, net::call call);

  void begin(step first);

  /// Identifies the caller. If they lack what is wanted, it replies and returns false.
  bool authorize(need wanted);

  void then(lane where, step next);

  /// Puts `question` to a role, and goes on with its answer, which `next` may move from.
  template <class Answer>
  void ask(const char* role, message question, std::function<void(conversation&, Answer&)> next) {
    ask<Answer>(address{.name = role}, std::move(question), std::move(next));
  }

  /// The same for an actor on any node. An empty node is this one.
  template <class Answer>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): the check misses the move in a template.
  void ask(const address& role, message question, std::function<void(conversation&, Answer&)> next) {
    inquire(role, std::move(question), [next = std::move(next)](conversation& self, const message& answer) {
      auto* expected = answer.get<Answer>();
      if (!expected) throw std::logic_error("an unexpected answer: " + answer.type_name());
      next(self, *expected);
    });
  }

  /// `sent` comes once the client has the answer or has gone.
  void reply(net::response answer, std::function<void()> sent = {});

  /// Replies by upgrading to a WebSocket, which keeps the gateway busy until it closes.
  std::shared_ptr<net::websocket> upgrade();

  net::request& request() { return call_.message; }
  const net::call& call() const { return call_; }
  const caller& by() const { return by_; }
  const std::shared_ptr<backstage>& stage() const { return stage_; }

private:
  void inquire(const address& role, message question,
               std::function<void(conversation&, const message&)> next);

  std::shared_ptr<backstage> stage_;
  std::shared_ptr<void> busy_;
  net::call call_;
  caller by_;
};

}  // namespace troupe::actors::gateway
