#include "actors/manager/cycle_gate.hpp"

#include <algorithm>

namespace troupe::actors::manager {

void cycle_gate::heard(const address& submitter, const std::vector<command_stamp>& commands, time_point now) {
  submitters_.erase(submitter);
  for (const command_stamp& stamp : commands) {
    open_command& command = commands_.try_emplace(stamp.id, 0, now + patience).first->second;
    if (++command.parts_heard < stamp.parts) continue;
    commands_.erase(stamp.id);
    if (stamp.covers_server) {
      std::erase_if(submitters_, [&](const auto& absent) { return absent.first.node == submitter.node; });
    }
  }
}

void cycle_gate::rest_after(std::size_t machines_visited, std::size_t claims_visited, time_point now) {
  using namespace std::chrono_literals;
  // A few times what a visit takes.
  const auto rest =
      static_cast<std::int64_t>(machines_visited) * 10us + static_cast<std::int64_t>(claims_visited) * 2us;
  if (rest >= 5ms) rested_ = now + rest;
}

std::optional<time_point> cycle_gate::closed_until(time_point now) {
  std::optional<time_point> soonest;
  const auto has_passed = [&](time_point until) {
    if (until > now) soonest = std::min(soonest.value_or(until), until);
    return until <= now;
  };
  std::erase_if(submitters_, [&](const auto& absent) { return has_passed(absent.second); });
  std::erase_if(commands_, [&](const auto& command) { return has_passed(command.second.until); });
  has_passed(rested_);
  return soonest;
}

}  // namespace troupe::actors::manager
