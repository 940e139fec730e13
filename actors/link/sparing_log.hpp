#pragma once

#include <string>
#include <unordered_set>

#include "actors/protocol/actor.hpp"

namespace troupe::actors::link {

/// Logs a fault once in a while, however often it recurs.
class sparing_log {
public:
  explicit sparing_log(context& world) : world_(world) {}

  void operator()(const std::string& line) {
    if (world_.now() >= forget_at_) {
      said_.clear();
      forget_at_ = world_.now() + pause;
    }
    if (said_.size() < most_lines && said_.insert(line).second) world_.log(line);
  }

private:
  static constexpr std::chrono::minutes pause{5};
  static constexpr std::size_t most_lines = 10'000;

  context& world_;
  std::unordered_set<std::string> said_;
  time_point forget_at_;
};

}  // namespace troupe::actors::link
