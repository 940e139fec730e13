#include "actors/gateway/forwarding/outbound_desk.hpp"

#include <fmt/format.h>

#include "actors/gateway/replies.hpp"

namespace troupe::actors::gateway {

outbound_desk::~outbound_desk() {
  for (const auto& [ticket, each] : trips_) {
    if (each.socket) each.socket->close();
  }
}

bool outbound_desk::receive(const envelope& mail) {
  if (dispatch(mail.content, this, &outbound_desk::on_errand, &outbound_desk::on_client)) return true;
  const auto* sign = mail.content.get<gateway_alive>();
  auto* reply = mail.content.get<forwarded_reply>();
  auto* order = mail.content.get<socket_order>();
  if (!sign && !reply && !order) return false;

  const auto place = trips_.find(mail.ticket);
  if (place == trips_.end() || place->second.order.to.node != mail.from.node) {
    if (order) world_.post(mail.from, {.content = socket_news{}, .ticket = mail.ticket});
  } else if (sign) {
    on_alive(place, *sign);
  } else if (reply) {
    on_reply(place, *reply);
  } else {
    on_socket_order(place, *order);
  }
  return true;
}

void outbound_desk::on_errand(errand& order) {
  const time_point due = world_.now() + (order.to.up ? patience_when_up : patience_when_down);
  post(trips_.emplace(++last_ticket_, trip{std::move(order), due}).first, probe_gateway{});
  world_.wake_at(due);
}

void outbound_desk::on_alive(trip_place place, const gateway_alive& sign) {
  trip& going = place->second;
  going.unanswered_probes = 0;
  if (going.incarnation) {
    if (going.incarnation != sign.incarnation) fail(place, "has started again");
  } else if (going.order.request) {
    going.incarnation = sign.incarnation;
    going.due = world_.now() + probe_interval;
    world_.wake_at(going.due);
    post(place, std::move(*going.order.request));
  } else {
    trips_.extract(place).mapped().order.answer.fill(sign);
  }
}

void outbound_desk::on_reply(trip_place place, forwarded_reply& reply) {
  constexpr int switching_protocols = 101;
  trip& going = place->second;
  if (going.socket) return;
  if (reply.status != switching_protocols || !going.order.socket.upgrade)
    return trips_.extract(place).mapped().order.answer.fill(std::move(reply));
  going.socket =
      std::exchange(going.order.socket.upgrade, {})([tell = world_.own_mailbox(), ticket = place->first] {
        tell(client_did{ticket, {}});
      });
  going.order.answer.fill(std::move(reply));
}

void outbound_desk::on_socket_order(trip_place place, socket_order& order) {
  const trip& going = place->second;
  if (!going.socket) return;
  if (!going.order.socket.is_welcome()) {
    going.socket->send({feed_error_text("the token has expired or been revoked")}, {});
    order.what = socket_order::kind::close;
  }
  const auto report = [tell = world_.own_mailbox(), ticket = place->first](socket_news news) {
    tell(client_did{ticket, std::move(news)});
  };
  switch (order.what) {
    case socket_order::kind::send:
      return going.socket->send(std::move(order.texts), [report] { report({socket_news::kind::written}); });
    case socket_order::kind::receive:
      return going.socket->receive([report](std::string text) {
        report({socket_news::kind::received, std::move(text)});
      });
    case socket_order::kind::close:
      going.socket->close();
      post(place, socket_news{});
      trips_.erase(place);
  }
}

void outbound_desk::on_client(client_did& deed) {
  const auto place = trips_.find(deed.ticket);
  if (place == trips_.end()) return;
  if (deed.news.what == socket_news::kind::received && !place->second.order.socket.is_welcome()) {
    socket_order closing;
    return on_socket_order(place, closing);
  }
  const bool is_over = deed.news.what == socket_news::kind::closed;
  post(place, std::move(deed.news));
  if (is_over) trips_.erase(place);
}

void outbound_desk::on_link_change(const std::string& node) {
  for (auto next = trips_.begin(); next != trips_.end();) {
    const auto place = next++;
    if (place->second.order.to.node != node) continue;
    if (place->second.incarnation) {
      fail(place, "has gone away");
    } else {
      post(place, probe_gateway{});
    }
  }
}

void outbound_desk::wake() {
  for (auto next = trips_.begin(); next != trips_.end();) {
    const auto place = next++;
    trip& going = place->second;
    if (going.due <= world_.now()) {
      if (!going.incarnation || going.unanswered_probes++ >= most_unanswered_probes) {
        fail(place, going.incarnation ? "has stopped answering" : "does not answer");
        continue;
      }
      post(place, probe_gateway{});
      going.due = world_.now() + probe_interval;
    }
    world_.wake_at(going.due);
  }
}

void outbound_desk::post(trip_place place, message content) const {
  world_.post({place->second.order.to.node, names::gateway},
              {.content = std::move(content), .ticket = place->first});
}

void outbound_desk::fail(trip_place place, std::string_view what_happened) {
  trip ended = std::move(trips_.extract(place).mapped());
  std::string cause = fmt::format("the queue server {} {}", ended.order.to.name, what_happened);
  if (!ended.socket)
    return ended.order.answer.fill(errand_failed{std::move(cause), ended.incarnation.has_value()});
  ended.socket->send({feed_error_text(cause)}, {});
  ended.socket->close();
}

}  // namespace troupe::actors::gateway
