#pragma once

#include <map>
#include <optional>

#include "tests/simulator/scene.hpp"

namespace troupe::testing::simulator {

/// Checks that brokers relay only between two private networks, but for a detour round a fault.
class relay_check {
public:
  explicit relay_check(scene& where) : scene_(where) {}

  void on_message(const member& sender, const actors::envelope& mail);
  /// The two nodes of a detour that is still in use. Empty if there is none.
  std::string open_detour() const;

private:
  scene& scene_;
  std::map<std::uint64_t, std::string> detours_;
  std::optional<std::pair<time_point, std::string>> last_used_;
};

}  // namespace troupe::testing::simulator
