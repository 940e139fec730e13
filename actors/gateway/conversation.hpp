#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "actors/gateway/backstage.hpp"
#include "actors/gateway/inquiry.hpp"
#include "net/server.hpp"

namespace troupe::actors::gateway {

/// One request on its way to an answer, in steps that run one after another on the service's workers.
///
/// A step ends by replying or by arranging the next one. If it throws, that is the reply: 400 for an
/// input_error, and otherwise 500. A role's refusal is the reply too.
class conversation : public std::enable_shared_from_this<conversation> {
public:
  using step = std::function<void(conversation&)>;

  /// `vouched` is set for a request that another gateway has forwarded.
  conversation(std::shared_ptr<backstage> stage, net::call call, std::optional<voucher> vouched = {});

  /// Another request of the same client, not yet begun. It is authorized anew.
  std::shared_ptr<conversation> offshoot(net::request request, std::shared_ptr<net::responder> reply) const;

  void begin(step first);

  /// Identifies the caller. If they lack what is wanted, it replies and returns false.
  bool authorize(need wanted);

  void then(lane where, step next);
  void after(duration pause, step next);

  /// Goes on with whatever the slot is filled with, unless that is a refusal.
  answer_slot resume_with(std::function<void(conversation&, const message&)> next);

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

  /// If the next reply is a 404, `instead` gets it, and must reply in its turn.
  void on_not_found(std::function<void(conversation&, const net::response&)> instead) {
    on_not_found_ = std::move(instead);
  }

  /// Replies by upgrading to a WebSocket, which keeps the gateway busy until it closes.
  std::shared_ptr<net::websocket> upgrade(std::function<void()> closed = {});

  net::request& request() { return call_.message; }
  const net::call& call() const { return call_; }
  const caller& by() const { return by_; }
  const std::optional<voucher>& vouched() const { return vouched_; }
  const std::shared_ptr<backstage>& stage() const { return stage_; }

private:
  void inquire(const address& role, message question,
               std::function<void(conversation&, const message&)> next);

  std::shared_ptr<backstage> stage_;
  std::shared_ptr<void> busy_;
  net::call call_;
  std::optional<voucher> vouched_;
  caller by_;
  std::function<void(conversation&, const net::response&)> on_not_found_;
};

}  // namespace troupe::actors::gateway
