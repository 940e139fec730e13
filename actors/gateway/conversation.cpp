#include "actors/gateway/conversation.hpp"

#include <fmt/format.h>

#include "actors/gateway/forwarding/errands.hpp"
#include "actors/gateway/replies.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::gateway {

conversation::conversation(std::shared_ptr<backstage> stage, net::call call, std::optional<voucher> vouched)
    : stage_(std::move(stage)),
      busy_(stage_->stay_busy()),
      call_(std::move(call)),
      vouched_(std::move(vouched)) {}

std::shared_ptr<conversation> conversation::offshoot(net::request request,
                                                     std::shared_ptr<net::responder> reply) const {
  return std::make_shared<conversation>(
      stage_, net::call{std::move(request), call_.from, call_.caller, false, std::move(reply)}, vouched_);
}

void conversation::begin(step first) {
  then(lane_for_json(request().body.size()), std::move(first));
}

bool conversation::authorize(need wanted) {
  auto verdict = vouched_ ? stage_->rules().authorize_forwarded(*vouched_, only_reads(request()))
                          : stage_->rules().authorize(call_, wanted);
  if (auto* known = std::get_if<caller>(&verdict)) {
    by_ = std::move(*known);
    return true;
  }
  auto& refused = std::get<net::response>(verdict);
  stage_->tell_actor(gateway_note{
      fmt::format("Refused {} {:.200}: {}", request().method, request().path, trim(refused.body))});
  reply(std::move(refused));
  return false;
}

void conversation::then(lane where, step next) {
  stage_->run(where, [self = shared_from_this(), next = std::move(next)] {
    try {
      next(*self);
    } catch (const input_error& error) {
      self->reply(net::error_response(400, error.what()));
    } catch (const std::exception& error) {
      self->reply(net::error_response(500, error.what()));
    }
  });
}

void conversation::after(duration pause, step next) {
  const auto slot = std::make_shared<answer_slot>(
      resume_with([next = std::move(next)](conversation& self, const message&) { next(self); }));
  stage_->tell_actor(alarm_order{pause, [slot] { slot->fill(std::monostate()); }});
}

answer_slot conversation::resume_with(std::function<void(conversation&, const message&)> next) {
  return answer_slot([self = shared_from_this(), next = std::move(next)](const message& answer) {
    if (const auto* refused = answer.get<refusal>()) return self->reply(refusal_reply(*refused));
    self->then(lane::quick, [next, answer](conversation& resumed) { next(resumed, answer); });
  });
}

void conversation::inquire(const address& role, message question,
                           std::function<void(conversation&, const message&)> next) {
  stage_->tell_actor(inquiry{role, std::move(question), resume_with(std::move(next))});
}

void conversation::reply(net::response answer, std::function<void()> sent) {
  if (auto instead = std::exchange(on_not_found_, {}); instead && answer.status == 404) {
    return then(lane::quick, [instead = std::move(instead), answer = std::move(answer)](conversation& self) {
      instead(self, answer);
    });
  }
  // The gateway stays busy until the client has it all.
  call_.reply->respond(std::move(answer), [busy = std::move(busy_), sent = std::move(sent)] {
    if (sent) sent();
  });
}

std::shared_ptr<net::websocket> conversation::upgrade(std::function<void()> closed) {
  return call_.reply->upgrade([busy = std::move(busy_), closed = std::move(closed)]() mutable {
    busy.reset();
    if (closed) closed();
  });
}

}  // namespace troupe::actors::gateway
