// One search, step by step: find the contact, choose the route, dial or ask the broker, and pause after a
// failure.

#include <fmt/format.h>

#include "actors/link/router.hpp"

namespace troupe::actors::link {

namespace {

constexpr duration first_pause = 200ms;
constexpr duration longest_pause = 5s;
/// Before a remembered contact will do.
constexpr duration directory_patience = 2s;
constexpr duration dial_back_patience = 15s;
/// For a private address that may belong to another site, when there is another way.
constexpr duration doubtful_answer_patience = 4s;
constexpr duration doubtful_link_patience = 8s;

}  // namespace

void router::advance(const std::string& destination, search& seeking) {
  const time_point now = own_.world.now();
  while (!seeking.queue.empty() && seeking.queue.front().expires <= now) seeking.queue.pop_front();
  if (seeking.doing == step::asking_directory) return approach(destination, seeking, nullptr);
  if (seeking.doing == step::awaiting_call) return fail(destination, seeking, "it has not dialled back");

  if (now >= seeking.wanted_until) {
    searches_.erase(destination);
  } else if (is_linked(resolve(destination))) {
    release(destination);
  } else if (const auto place = stations_.find(destination); place != stations_.end()) {
    seeking.path = {.route = {net::route_kind::direct, destination}};
    dial(seeking, {.destination = destination, .roles = place->second.roles});
  } else if (const std::string& manager = resolve(aliases::manager); is_linked(manager)) {
    own_.world.post({manager, names::directory}, {.content = find_node{destination}});
    wait(seeking, step::asking_directory, directory_patience);
  } else {
    approach(destination, seeking, nullptr);
  }
}

void router::on_found(const node_found& answer) {
  const auto found = searches_.find(answer.node);
  if (found == searches_.end() || found->second.doing != step::asking_directory) return;
  approach(answer.node, found->second, answer.card ? &*answer.card : nullptr);
}

void router::approach(const std::string& destination, search& seeking, const node_card* card) {
  if (!card) card = own_.book.find(destination);
  if (!card) return fail(destination, seeking, "the manager does not say where it is");
  if (destination == aliases::negotiator) {
    negotiator_ = card->id;
    return release(destination);
  }
  seeking.card = *card;
  seeking.path = {.route = net::choose_route(own_.settings.self.contact, card->contact)};
  follow(destination, seeking);
}

bool router::has_detour(const search& seeking) const {
  const net::route& route = seeking.path.route;
  if (route.kind != net::route_kind::same_network) return false;
  const net::route outside = net::route_from_outside(own_.settings.self.contact, seeking.card.contact);
  return outside.kind != net::route_kind::direct || outside.address != route.address;
}

void router::follow(const std::string& destination, search& seeking) {
  const net::route_kind kind = seeking.path.route.kind;
  if (kind == net::route_kind::dial_back || kind == net::route_kind::relay)
    return call_through_broker(destination, seeking);
  dial_order order{.destination = destination, .node = destination};
  if (has_detour(seeking)) {
    order.answer_within = doubtful_answer_patience;
    order.link_within = doubtful_link_patience;
  }
  dial(seeking, std::move(order));
}

void router::dial(search& seeking, dial_order order) {
  order.path = seeking.path;
  seeking.doing = step::dialling;
  seeking.connection = own_.network.dial(order.path.route.address);
  own_.table.dial(own_.network, seeking.connection, std::move(order));
}

void router::call_through_broker(const std::string& destination, search& seeking) {
  link_path& path = seeking.path;
  // The target has said this of itself, and must not be able to pass an id or an alias off as a station.
  if (path.route.address.find(':') == std::string::npos)
    return fail(destination, seeking, "its broker's address has no port");
  const std::string broker = resolve(path.route.address);
  if (!is_linked(broker)) {
    stations_[path.route.address].roles.insert(role::collector);
    seek(path.route.address, own_.world.now() + waiting_limit);
    return fail(destination, seeking, "");  // The broker's own search says what is wrong, if anything is.
  }
  if (path.route.kind == net::route_kind::dial_back) {
    own_.world.post({broker, names::broker}, {.content = ask_dial_back{destination, path.detour}});
    return wait(seeking, step::awaiting_call, dial_back_patience);
  }
  path.relay = broker;
  seeking.doing = step::dialling;
  seeking.connection = own_.relayed.open(broker, destination, path.detour);
  own_.table.dial(own_.relayed, seeking.connection,
                  {.destination = destination, .node = destination, .path = path});
}

void router::on_dial_back(const dial_back& order) {
  if (order.caller.empty()) return;
  const link_path path{.route = {net::route_kind::dial_back, order.address}, .detour = order.detour};
  own_.table.dial(own_.network, own_.network.dial(order.address),
                  {.destination = order.caller, .node = order.caller, .path = path});
}

void router::on_refused(const std::string& broker, const dial_back_refused& answer) {
  const auto found = searches_.find(answer.target);
  if (found == searches_.end() || found->second.doing != step::awaiting_call) return;
  if (resolve(found->second.path.route.address) == broker) fail(answer.target, found->second, answer.cause);
}

void router::on_failed(const dial_failed& dial) {
  const auto found = searches_.find(dial.destination);
  if (found == searches_.end() || found->second.doing != step::dialling ||
      found->second.connection != dial.connection) {
    if (!dial.cause.empty() && !is_linked(resolve(dial.destination)))
      own_.complain(fmt::format("Cannot dial {}: {}", dial.destination, dial.cause));
    return;
  }
  search& seeking = found->second;
  if (dial.reached || !has_detour(seeking)) return fail(dial.destination, seeking, dial.cause);

  const std::string cause =
      fmt::format("the dial to {} has failed: {}", seeking.path.route.address, dial.cause);
  seeking.path = {.route = net::route_from_outside(own_.settings.self.contact, seeking.card.contact),
                  .detour = cause};
  own_.complain(fmt::format(
      "{} is in the network {} too, but {}. Unless it is down, two sites may share that "
      "PRIVATE_NETWORK_NAME. "
      "Trying the route from outside: {}",
      describe(seeking.card), seeking.card.contact.network, cause, to_string(seeking.path.route.kind)));
  follow(dial.destination, seeking);
}

void router::fail(const std::string& destination, search& seeking, const std::string& cause) {
  if (!cause.empty()) {
    const std::string& address = seeking.path.route.address;
    const bool is_found = !seeking.card.id.empty();
    own_.complain(fmt::format("Cannot reach {}: {}",
                              is_found ? describe(seeking.card) + " by " + address : destination, cause));
  }
  if (destination == negotiator_) negotiator_.clear();  // Another node may have that role by now.
  seeking.pause = std::clamp(2 * seeking.pause, first_pause, longest_pause);
  // From half the pause to all of it, so that a pool does not call its returning manager in step.
  const auto spread = static_cast<std::uint64_t>(seeking.pause.count() / 2);
  wait(seeking, step::resting,
       seeking.pause - duration(static_cast<duration::rep>(own_.world.random() % spread)));
}

}  // namespace troupe::actors::link
