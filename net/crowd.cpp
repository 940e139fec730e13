#include "net/crowd.hpp"

#include <algorithm>
#include <utility>

namespace troupe::net {

crowd::ticket crowd::enter(const party& who) {
  seat_at(++last_ticket_, who);
  return last_ticket_;
}

void crowd::seat_at(ticket connection, const party& who) {
  const auto holder = parties_.try_emplace(who).first;
  holder->second.connections.insert(connection);
  seats_[connection] = {holder};
}

void crowd::leave(ticket connection) {
  hold(connection, 0);
  const auto holder = seats_.extract(connection).mapped().holder;
  holder->second.connections.erase(connection);
  if (holder->second.connections.empty()) parties_.erase(holder);
}

void crowd::reassign(ticket connection, const party& who) {
  if (party_of(connection) == who) return;
  leave(connection);
  seat_at(connection, who);
}

const std::set<crowd::ticket>& crowd::largest() const {
  static const std::set<ticket> none;
  const std::set<ticket>* of_user = &none;
  const std::set<ticket>* of_address = &none;
  std::size_t strangers = 0;
  for (const auto& [who, held] : parties_) {
    if (who.is_stranger) strangers += held.connections.size();
    const std::set<ticket>*& most = who.is_stranger ? of_address : of_user;
    // Of equals, the one that has been here longest.
    if (held.connections.size() > most->size() ||
        (held.connections.size() == most->size() && *held.connections.begin() < *most->begin())) {
      most = &held.connections;
    }
  }
  return strangers >= of_user->size() ? *of_address : *of_user;
}

bool crowd::hold(ticket connection, std::uint64_t bytes) {
  seat& own = seats_.at(connection);
  const bool is_stranger = own.holder->first.is_stranger;
  std::uint64_t& total = is_stranger ? strangers_bytes_ : own.holder->second.bytes;
  total -= std::exchange(own.bytes, bytes > uncounted_bytes ? bytes : 0);
  total += own.bytes;
  if (is_stranger) return own.bytes == 0 || total <= limits_.bytes_of_strangers;
  return total <= limits_.bytes_of_a_user;
}

bool crowd::take_request(ticket connection, time_point now) {
  if (now >= next_sweep_) {
    std::erase_if(paid_until_, [now](const auto& each) { return each.second <= now; });
    next_sweep_ = now + burst;
  }
  time_point& paid = paid_until_[party_of(connection)];
  const time_point next =
      std::max(paid, now) + std::chrono::nanoseconds(std::chrono::seconds(1)) / limits_.requests_a_second;
  if (next > now + burst) return false;
  paid = next;
  return true;
}

}  // namespace troupe::net
