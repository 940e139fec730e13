// From a finished TLS handshake to a link: is it the right node, and is this the pair's one connection?

#include <fmt/format.h>

#include "actors/link/link_table.hpp"
#include "runtime/system/codec.hpp"

namespace troupe::actors::link {

namespace {

/// Empty if `found` is what the dial was for.
std::string mismatch(const dial_order& order, const node_card& found, role_set roles) {
  const std::string& address = order.path.route.address;
  if (!order.node.empty() && order.node != found.id) {
    return fmt::format("the certificate at {} is that of {}, and not of {}", address, describe(found),
                       order.node);
  }
  for (const role needed : all_roles) {
    if (!order.roles.contains(needed) || roles.contains(needed)) continue;
    if (needed == role::registry)
      return fmt::format("{} at {} is not the manager, which MANAGER_HOST must name", describe(found),
                         address);
    return fmt::format("{} at {} lacks the role {}", describe(found), address, to_string(needed));
  }
  return {};
}

}  // namespace

void link_table::identify(session& link, const net::member& certified) {
  link.other = {.card = {certified.id, certified.name}, .roles = certified_roles(certified)};
  const std::string& node = link.other.card.id;
  if (link.order) {
    if (const auto cause = mismatch(*link.order, link.other.card, link.other.roles); !cause.empty())
      return refuse(link, cause);
    link.other.path = link.order->path;
    const auto old = links_.find(node);
    if (old != links_.end() && !old->second->other.path.detour.empty() &&
        link.other.path.route.kind == net::route_kind::same_network) {
      drop(*old->second, "the route within the network works again");
    }
  }
  link.state = phase::greeting;
  if (link.order && link.order->node.empty()) {
    events_.emplace_back(dial_answered{link.order->destination, node});
    if (links_.contains(node)) return refuse(link, "");  // It has another address too.
  }
  if (node == settings_.self.id) return refuse(link, "");
  if (chooses(link)) return;
  const auto lost = lost_.find(node);
  say_hello(link, lost == lost_.end() ? 0 : lost->second);
}

void link_table::say_hello(session& link, std::uint64_t number) {
  const node_card& self = settings_.self;
  const hello greeting{settings_.version, incarnation_, number, self.roles, self.contact, link.other.path};
  append_frame(link.wire.batch(), frame_kind::hello, encode(greeting));
}

void link_table::greet(session& link, const hello& greeting) {
  node_card& card = link.other.card;
  if (greeting.version != settings_.version) {
    return refuse(link,
                  fmt::format("{} speaks protocol version {}, and {} version {}; upgrade the older",
                              describe(card), greeting.version, describe(settings_.self), settings_.version));
  }
  if (const auto found = links_.find(card.id); found != links_.end()) {
    session& old = *found->second;
    const bool has_restarted = old.incarnation != greeting.incarnation;
    if (chooses(link) && !has_restarted && old.number != greeting.link) return refuse(link, "");
    drop(old, has_restarted ? "it has restarted" : "it has given that connection up for a new one");
  }

  card.contact = greeting.contact;
  for (const role each : all_roles) {
    if (link.other.roles.contains(each) && std::ranges::count(greeting.roles, to_string(each)) > 0)
      card.roles.emplace_back(to_string(each));
  }
  if (!link.order) link.other.path = greeting.path;
  link.incarnation = greeting.incarnation;
  link.number = chooses(link) ? world_.random() | 1U : greeting.link;
  if (chooses(link)) say_hello(link, link.number);
  bring_up(link);
}

void link_table::bring_up(session& link) {
  const peer& other = link.other;
  link.state = phase::up;
  links_[other.card.id] = &link;
  lost_.erase(other.card.id);
  check_by(world_.now() + heartbeat_interval);
  world_.log(fmt::format("The link to {} is up: {}, {} {}", describe(other.card),
                         to_string(other.path.route.kind), link.order ? "by" : "from", link.origin));
  events_.emplace_back(link_made{other.card, other.roles});
}

}  // namespace troupe::actors::link
