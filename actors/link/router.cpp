#include "actors/link/router.hpp"

#include <fmt/format.h>

namespace troupe::actors::link {

namespace {

/// How long a broken link is dialled again although no message waits, so that its users hear `peer_up`.
constexpr duration redial_for = 5min;

role role_behind(std::string_view alias) {
  if (alias == aliases::manager) return role::registry;
  return alias == aliases::negotiator ? role::negotiator : role::collector;
}

}  // namespace

router::router(const parts& own) : own_(own) {
  for (const auto& [alias, address] : own_.settings.stations) {
    station& place = stations_[address];
    place.roles.insert(role_behind(alias));
    place.kept = true;
    if (address.empty()) place.node = own_.settings.self.id;
  }
  for (const auto& [address, place] : stations_) {
    if (!address.empty()) seek(address, time_point::max());
  }
}

const std::string& router::resolve(const std::string& name) const {
  if (name == aliases::negotiator) return negotiator_.empty() ? name : negotiator_;
  const auto alias = own_.settings.stations.find(name);
  const auto place = stations_.find(alias == own_.settings.stations.end() ? name : alias->second);
  if (place == stations_.end()) return name;
  return place->second.node.empty() ? place->first : place->second.node;
}

bool router::is_linked(const std::string& node) const {
  return node == own_.settings.self.id || own_.table.find(node) != nullptr;
}

std::string router::destination_for(const std::string& node) const {
  for (const auto& [address, place] : stations_) {
    if (place.kept && place.node == node) return address;
  }
  return node;
}

void router::forward(outbound parcel, time_point expires) {
  if (parcel.to.node.empty()) return;
  const std::string node = resolve(parcel.to.node);
  if (node == own_.settings.self.id) return own_.world.post({node, parcel.to.name}, std::move(parcel.mail));
  if (const auto* linked = own_.table.find(node)) {
    if (parcel.to.node.starts_with('@') && !linked->roles.contains(role_behind(parcel.to.node)))
      return own_.complain(fmt::format("{} lacks the role for {}", describe(linked->card), parcel.to.node));
    return own_.table.send(node, parcel.to.name, parcel.mail);
  }
  if (node.starts_with('@') && node != aliases::negotiator)
    return own_.complain(fmt::format("This node's configuration names no {}", node));
  if (own_.settings.credentials->is_revoked(node)) return;

  const std::string destination = destination_for(node);
  seek(destination, expires);
  std::deque<waiting>& queue = searches_.at(destination).queue;
  if (queue.size() == most_waiting) queue.pop_front();
  queue.push_back({std::move(parcel), expires});
}

void router::seek(const std::string& destination, time_point until) {
  const auto [found, is_new] = searches_.try_emplace(destination);
  found->second.wanted_until = std::max(found->second.wanted_until, until);
  if (is_new) wait(found->second, step::resting, {});
}

/// Ends a search, and sends on what waited for it.
void router::release(const std::string& destination) {
  auto ended = searches_.extract(destination);
  if (!ended) return;
  for (waiting& each : ended.mapped().queue) {
    if (each.expires > own_.world.now()) forward(std::move(each.parcel), each.expires);
  }
}

void router::on_answered(const dial_answered& dial) {
  stations_.at(dial.destination).node = dial.node;
  if (is_linked(dial.node)) on_linked(dial.node);
}

void router::on_linked(const std::string& node) {
  if (!is_linked(node)) return;  // It is gone again, which the next event says.
  if (searches_.contains(node)) sought_.insert(node);
  if (const auto* linked = own_.table.find(node); linked && sought_.contains(node) && took_detour(*linked)) {
    next_due_ = std::min(next_due_, detours_[node] = own_.world.now() + detour_retry);
    own_.world.wake_at(next_due_);
  }
  release(node);
  for (const auto& [address, place] : stations_) {
    if (place.node != node) continue;
    release(address);
    retry_all();
  }
}

void router::on_lost(const std::string& node) {
  detours_.erase(node);
  if (node == negotiator_) negotiator_.clear();
  const auto pause = [this](const std::string& destination) {
    if (const auto found = searches_.find(destination); found != searches_.end())
      fail(destination, found->second, "");
  };
  for (const auto& [address, place] : stations_) {
    if (place.node != node) continue;
    if (place.kept) seek(address, time_point::max());
    pause(address);
  }
  if (sought_.erase(node) > 0 && !own_.settings.credentials->is_revoked(node))
    seek(node, own_.world.now() + redial_for);
  pause(node);
}

void router::retry_all() {
  for (auto& [destination, seeking] : searches_) {
    if (seeking.doing == step::resting) wait(seeking, step::resting, {});
  }
}

void router::wake() {
  const time_point now = own_.world.now();
  if (now < next_due_) {
    if (next_due_ != time_point::max()) own_.world.wake_at(next_due_);
    return;
  }
  next_due_ = time_point::max();
  retry_detours();
  std::vector<std::string> due;
  for (const auto& [destination, seeking] : searches_) {
    if (seeking.doing == step::dialling) continue;
    if (seeking.due <= now) {
      due.push_back(destination);
    } else {
      next_due_ = std::min(next_due_, seeking.due);
    }
  }
  if (next_due_ != time_point::max()) own_.world.wake_at(next_due_);
  for (const std::string& destination : due) {
    if (const auto found = searches_.find(destination); found != searches_.end())
      advance(destination, found->second);
  }
}

bool router::took_detour(const link_table::peer& linked) const {
  const net::route proper = net::choose_route(own_.settings.self.contact, linked.card.contact);
  return !linked.path.detour.empty() && proper.kind == net::route_kind::same_network;
}

/// The table gives the detour up once the right node has answered.
void router::retry_detours() {
  for (auto& [node, due] : detours_) {
    const link_table::peer* linked = own_.table.find(node);
    if (due <= own_.world.now() && linked) {
      due = own_.world.now() + detour_retry;
      const link_path path{.route = net::choose_route(own_.settings.self.contact, linked->card.contact)};
      own_.table.dial(own_.network, own_.network.dial(path.route.address),
                      {.destination = node, .node = node, .path = path});
    }
    next_due_ = std::min(next_due_, due);
  }
}

void router::wait(search& seeking, step doing, duration time) {
  seeking.doing = doing;
  seeking.due = own_.world.now() + time;
  next_due_ = std::min(next_due_, seeking.due);
  own_.world.wake_at(next_due_);
}

}  // namespace troupe::actors::link
