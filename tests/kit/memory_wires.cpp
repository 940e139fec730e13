#include "tests/kit/memory_wires.hpp"

#include <algorithm>

namespace troupe::testing {

using namespace actors::link;

class memory_wires::host_sockets : public sockets {
public:
  host_sockets(memory_wires& wires, std::string name, plugged_host place)
      : wires_(wires), name_(std::move(name)), place_(std::move(place)) {}
  host_sockets(const host_sockets&) = delete;

  /// As when a process ends: its peers are told.
  ~host_sockets() override {
    std::vector<connection_id> open;
    for (const auto& [id, each] : wires_.ends_) {
      if (each.host == name_) open.push_back(id);
    }
    for (const connection_id id : open) wires_.hang_up(id);
    wires_.hosts_.erase(name_);
  }

  void listen(actors::mailbox link) override {
    place_.link = std::move(link);
    wires_.hosts_[name_] = place_;
    wires_.stir_all();
  }

  connection_id dial(const std::string& address) override {
    wires_.ends_[++wires_.last_id_] = {.host = name_, .dialling = address};
    wires_.stirred_.insert(wires_.last_id_);
    return wires_.last_id_;
  }

  void write(connection_id id, std::string_view bytes) override {
    if (const auto found = wires_.ends_.find(id); found != wires_.ends_.end()) found->second.unsent += bytes;
    wires_.stirred_.insert(id);
  }

  std::size_t backlog(connection_id id) const override {
    const auto found = wires_.ends_.find(id);
    return found == wires_.ends_.end() ? 0 : found->second.unsent.size();
  }

  void close(connection_id id) override { wires_.hang_up(id); }

private:
  memory_wires& wires_;
  std::string name_;
  plugged_host place_;
};

std::shared_ptr<sockets> memory_wires::plug(const std::string& host, std::string address, std::string site) {
  return std::make_shared<host_sockets>(*this, host, plugged_host{std::move(address), std::move(site)});
}

void memory_wires::unplug(const std::string& host) {
  hosts_.erase(host);
  std::erase_if(ends_, [&](const auto& each) { return each.second.host == host; });
}

void memory_wires::set_fault(const std::string& host, const std::string& other, fault which) {
  wires_[std::minmax(host, other)].trouble = which;
  stir_all();
}

void memory_wires::set_delay(const std::string& host, const std::string& other, actors::duration most) {
  wires_[std::minmax(host, other)].delay = most;
}

void memory_wires::stir_all() {
  for (const auto& [id, each] : ends_) stirred_.insert(id);
}

memory_wires::wire memory_wires::wire_between(const std::string& host, const std::string& other) const {
  if (wires_.empty()) return {};
  const auto found = wires_.find(std::minmax(host, other));
  return found == wires_.end() ? wire{} : found->second;
}

std::size_t memory_wires::connections(const std::string& host, const std::string& other) const {
  return static_cast<std::size_t>(std::ranges::count_if(
      ends_, [&](const auto& each) { return each.second.host == host && each.second.other_host == other; }));
}

std::size_t memory_wires::backlog(const std::string& host, const std::string& other) const {
  std::size_t bytes = 0;
  for (const auto& [id, each] : ends_) {
    if (each.host == host && each.other_host == other) bytes += each.unsent.size();
  }
  return bytes;
}

void memory_wires::hang_up(connection_id id) {
  const auto closed = ends_.extract(id);
  if (!closed) return;
  if (const auto other = ends_.find(closed.mapped().other); other != ends_.end())
    other->second.other_hung_up = true;
  stirred_.insert(closed.mapped().other);
}

/// In turns, so that connections race as they would on real wires.
bool memory_wires::step_outside() {
  for (; !under_way_.empty() && under_way_.begin()->first <= world_.now();
       under_way_.erase(under_way_.begin()))
    stirred_.insert(under_way_.begin()->second);
  while (!stirred_.empty()) {
    const auto next = stirred_.upper_bound(last_stepped_);
    const connection_id id = next == stirred_.end() ? *stirred_.begin() : *next;
    const auto own = ends_.find(id);
    if (own != ends_.end() &&
        (own->second.dialling.empty() ? step_end(id, own->second) : step_dial(id, own->second))) {
      last_stepped_ = id;
      return true;
    }
    stirred_.erase(id);
  }
  return false;
}

std::optional<actors::time_point> memory_wires::next_due() const {
  return under_way_.empty() ? std::nullopt : std::optional(under_way_.begin()->first);
}

bool memory_wires::step_dial(connection_id id, end& own) {
  const plugged_host& caller = hosts_.at(own.host);
  const auto target = std::ranges::find_if(hosts_, [&](const auto& each) {
    const plugged_host& place = each.second;
    return place.address == own.dialling && (place.site.empty() || place.site == caller.site);
  });
  if (target == hosts_.end()) return false;
  const fault trouble = wire_between(own.host, target->first).trouble;
  if (trouble == fault::stalled) return false;
  own.dialling.clear();
  own.other_host = target->first;
  if (trouble == fault::none) {
    own.other = ++last_id_;
    ends_[own.other] = {.host = own.other_host, .other_host = own.host, .other = id};
    target->second.link(socket_accepted{own.other, caller.address});
  }
  return true;
}

bool memory_wires::step_end(connection_id id, end& own) {
  constexpr std::size_t bytes_at_once = std::size_t{64} << 10;
  const auto [trouble, delay] = wire_between(own.host, own.other_host);
  if (trouble == fault::stalled) return false;
  if (trouble == fault::cut || own.other_hung_up || own.other == 0) {
    hosts_.at(own.host).link(socket_closed{id});
    hang_up(id);
    return true;
  }
  if (own.unsent.empty() || !ends_.contains(own.other)) return false;
  if (const actors::duration most = std::max(delay, usual_delay); !own.arrives && most.count() > 0)
    under_way_.emplace(own.arrives.emplace(world_.now() + world_.chance.up_to(most)), id);
  if (own.arrives && *own.arrives > world_.now()) return false;
  own.arrives.reset();
  hosts_.at(own.other_host).link(socket_data{own.other, own.unsent.substr(0, bytes_at_once)});
  own.unsent.erase(0, bytes_at_once);
  return true;
}

}  // namespace troupe::testing
