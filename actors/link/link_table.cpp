#include "actors/link/link_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/system/codec.hpp"

namespace troupe::actors::link {

namespace {

/// How long the peer gets to read why it was refused.
constexpr duration closing_limit = 2s;
/// Each check looks at every session, so it takes in all that fall due at about the same time.
constexpr duration check_spacing = 250ms;
/// Waiting for more would save no system call, and the batch would be copied as it grows.
constexpr std::size_t full_batch_bytes = std::size_t{64} << 10;

}  // namespace

link_table::link_table(context& world, const link_settings& settings, sparing_log& complain)
    : world_(world), settings_(settings), complain_(complain), incarnation_(world.random()) {}

void link_table::dial(streams& carrier, connection_id connection, dial_order order) {
  std::string origin = order.path.route.address;
  open(carrier, connection, std::move(order), std::move(origin));
}

void link_table::accept(streams& carrier, connection_id connection, std::string origin) {
  open(carrier, connection, std::nullopt, std::move(origin));
}

void link_table::open(streams& carrier, connection_id connection, std::optional<dial_order> order,
                      std::string origin) {
  if (sessions_.size() - dropped_.size() >= settings_.most_connections && !drop_oldest_stranger()) {
    const auto cause = fmt::format("this node has {} connections, and may have no more (MAX_NODE_LINKS)",
                                   settings_.most_connections);
    complain_("Closing a connection: " + cause);
    if (order) events_.emplace_back(dial_failed{order->destination, connection, cause, true});
    return carrier.close(connection);
  }
  const auto side = order ? net::tls_session::side::dialling : net::tls_session::side::answering;
  check_by(world_.now() + (order ? order->answer_within : handshake_limit));
  session fresh{.wire = {carrier, connection, settings_.open_cipher(*settings_.credentials, side)},
                .order = std::move(order),
                .origin = std::move(origin),
                .opened = world_.now()};
  write_out(sessions_.emplace(connection, std::move(fresh)).first->second);
}

/// So callers who never show a certificate cannot keep a node out.
bool link_table::drop_oldest_stranger() {
  const auto oldest = std::ranges::find_if(sessions_, [](const auto& each) {
    const session& link = each.second;
    return !link.order && link.other.card.id.empty() && link.state != phase::dropped;
  });
  if (oldest == sessions_.end()) return false;
  drop(oldest->second, "it had shown no certificate when MAX_NODE_LINKS was reached");
  return true;
}

void link_table::received(connection_id connection, std::string_view bytes) {
  const auto found = sessions_.find(connection);
  if (found == sessions_.end() || found->second.state >= phase::closing) return;
  session& link = found->second;
  link.heard = world_.now();
  try {
    link.wire.feed(bytes);
  } catch (const std::exception& fault) {
    link.wire.batch().clear();
    report_end(link, fault.what());
    return write_out(link);  // The alert.
  }
  try {
    if (link.state == phase::handshake) {
      if (const auto certified = link.wire.peer()) identify(link, *certified);
    }
    check_revocation(link);
    while (link.state == phase::greeting || link.state == phase::up) {
      const auto next = link.wire.next_frame();
      if (!next) break;
      handle(link, *next);
    }
  } catch (const std::exception& fault) {
    refuse(link, fmt::format("{} has sent what {} cannot read: {}", link.other.card.id, settings_.self.id,
                             fault.what()));
  }
  write_out(link);
}

void link_table::handle(session& link, const frame& next) {
  if (next.kind == frame_kind::goodbye) {
    drop(link, decode<goodbye>(next.body).cause.substr(0, 1000));
  } else if (link.state == phase::greeting) {
    if (next.kind != frame_kind::hello) throw std::runtime_error("the first frame is no hello");
    greet(link, decode<hello>(next.body));
  } else if (next.kind == frame_kind::envelope) {
    try {
      events_.emplace_back(read_envelope(next.body, link.other.card.id, link.other.roles));
    } catch (const std::exception& fault) {
      complain_(fmt::format("Ignoring a message from {}: {}", describe(link.other.card), fault.what()));
    }
  }
}

void link_table::closed(connection_id connection, const std::string& cause) {
  const auto found = sessions_.find(connection);
  if (found == sessions_.end()) return;
  session& link = found->second;
  const char* usual = link.order && !link.heard ? "nobody answers" : "the connection was closed";
  drop(link, cause.empty() ? usual : cause);
}

void link_table::send(const std::string& node, const std::string& receiver, const envelope& mail) {
  session& link = *links_.at(node);
  const std::size_t backlog_before = link.wire.backlog();
  if (link.paced) {
    link.paced->settle(backlog_before);
    if (link.paced->holds(receiver, mail)) return;
  }
  const std::size_t batch_before = link.wire.batch().size();
  try {
    append_envelope(link.wire.batch(), receiver, mail);
  } catch (const std::exception& fault) {
    return complain_(fmt::format("ERROR: a {} for {} is lost: {}", mail.content.type_name(),
                                 describe(link.other.card), fault.what()));
  }
  const std::size_t added = link.wire.batch().size() - batch_before;
  const std::size_t backlog = backlog_before + added;
  if (!link.paced && backlog >= paced_backlog::least_noted) link.paced = std::make_unique<paced_backlog>();
  if (link.paced) link.paced->add(receiver, mail, added, backlog);
  if (backlog > most_backlog_bytes + (link.paced ? link.paced->bytes() : 0)) {
    drop(link, fmt::format("more than {} MiB wait for it", most_backlog_bytes >> 20));
  } else if (link.wire.batch().size() >= full_batch_bytes) {
    check_revocation(link);
    write_out(link);
  } else if (batch_before == 0) {
    batched_.push_back(link.wire.connection());
  }
}

void link_table::flush() {
  for (const connection_id connection : std::exchange(batched_, {})) {
    const auto found = sessions_.find(connection);
    if (found == sessions_.end()) continue;
    check_revocation(found->second);
    write_out(found->second);
  }
}

void link_table::write_out(session& link) {
  if (link.state == phase::dropped) return;
  if (!link.wire.batch().empty()) link.spoke = world_.now();
  try {
    link.wire.flush();
  } catch (const std::runtime_error& fault) {
    drop(link, fault.what());
  }
}

void link_table::check_revocation(session& link) {
  if (link.state != phase::greeting && link.state != phase::up) return;
  if (!settings_.credentials->is_revoked(link.other.card.id)) return;
  link.wire.batch().clear();
  refuse(link, fmt::format("the node {} is revoked", link.other.card.id));
}

void link_table::wake() {
  if (world_.now() >= next_check_) {
    next_check_ = time_point::max();
    for (auto& [connection, link] : sessions_) {
      if (link.state != phase::dropped) check(link);
    }
    if (next_check_ != time_point::max()) next_check_ = std::max(next_check_, world_.now() + check_spacing);
  }
  if (next_check_ != time_point::max()) world_.wake_at(next_check_);
}

void link_table::check(session& link) {
  const auto overdue = [&](time_point deadline) {
    if (world_.now() < deadline) next_check_ = std::min(next_check_, deadline);
    return world_.now() >= deadline;
  };
  if (link.state == phase::closing) {
    if (overdue(link.spoke + closing_limit)) drop(link, "");
  } else if (link.state != phase::up) {
    const bool is_ringing = link.order && !link.heard && link.wire.backlog() > 0;
    if (is_ringing && overdue(link.opened + link.order->answer_within))
      return drop(link, "after a long wait, nobody answers");
    if (overdue(link.opened + (link.order ? link.order->link_within : handshake_limit)))
      drop(link, "the handshake took too long");
  } else if (overdue(link.heard.value_or(link.opened) + silence_limit)) {
    drop(link, fmt::format("it has been silent for {} seconds", silence_limit / 1s));
  } else if (overdue(link.spoke + heartbeat_interval)) {
    append_frame(link.wire.batch(), frame_kind::heartbeat);
    check_revocation(link);
    write_out(link);
    next_check_ = std::min(next_check_, world_.now() + heartbeat_interval);
  }
}

void link_table::check_by(time_point when) {
  next_check_ = std::min(next_check_, when);
  world_.wake_at(next_check_);
}

void link_table::refuse(session& link, const std::string& cause) {
  if (link.state >= phase::closing) return;
  append_frame(link.wire.batch(), frame_kind::goodbye, encode(goodbye{cause}));
  report_end(link, cause);
}

void link_table::drop(session& link, const std::string& cause) {
  if (link.state == phase::dropped) return;
  if (link.state != phase::closing) report_end(link, cause);
  link.state = phase::dropped;
  link.wire.close();
  dropped_.push_back(link.wire.connection());
}

void link_table::report_end(session& link, const std::string& cause) {
  const node_card& card = link.other.card;
  if (link.state == phase::up) {
    world_.log(fmt::format("The link to {} is down: {}", describe(card), cause));
    links_.erase(card.id);
    if (!chooses(link)) lost_[card.id] = link.number;
    events_.emplace_back(link_lost{card.id});
  } else if (link.order) {
    events_.emplace_back(
        dial_failed{link.order->destination, link.wire.connection(), cause, link.state == phase::greeting});
  } else if (link.heard && !cause.empty()) {
    complain_(fmt::format("A call from {} has failed: {}", link.origin, cause));
  }
  link.state = phase::closing;
  link.spoke = world_.now();
  check_by(link.spoke + closing_limit);
}

std::optional<table_event> link_table::next_event() {
  for (const connection_id connection : std::exchange(dropped_, {})) sessions_.erase(connection);
  if (events_.empty()) return std::nullopt;
  table_event next = std::move(events_.front());
  events_.pop_front();
  return next;
}

const link_table::peer* link_table::find(const std::string& node) const {
  const auto found = links_.find(node);
  return found == links_.end() ? nullptr : &found->second->other;
}

std::vector<node_card> link_table::cards() const {
  std::vector<node_card> linked;
  for (const auto& [connection, link] : sessions_) {
    if (link.state == phase::up) linked.push_back(link.other.card);
  }
  return linked;
}

}  // namespace troupe::actors::link
