#pragma once

#include <fmt/format.h>

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tests/kit/network.hpp"
#include "tests/simulator/outcome.hpp"

namespace troupe::testing::simulator {

using actors::duration;
using actors::time_point;

/// One node of the pool.
struct member {
  pool& node;
  actors::role_set roles;
  /// Empty for a public node.
  std::string site;
  int cpus = 0;
  int memory_mib = 0;

  const std::string& name() const { return node.id(); }
};

/// The group that accepts no surplus, and the concurrency limit.
inline constexpr const char* capped_group = "lab";
inline constexpr const char* licence = "licence";
inline constexpr int checkpoint_code = 85;

/// The pool that a seed makes, and what its users, faults and checks share.
class scene : private simulation::part {
public:
  scene(std::uint64_t seed, tracing trace);
  scene(const scene&) = delete;

  network net{network::links::clear};
  dice& chance = net.world.chance;
  /// The first is the manager.
  std::deque<member> members;
  std::vector<member*> servers;
  std::vector<member*> machines;
  int quota = 0;
  int licences = 0;
  std::optional<int> most_running;
  /// Nothing will happen that a running job should not outlive.
  bool is_gentle = false;

  time_point now() const { return net.world.now(); }
  member& named(std::string_view name);
  /// Between two steps, so it may do anything to a node.
  void after(duration time, std::function<void()> action) {
    agenda_.emplace(now() + time, std::move(action));
  }

  const tracing trace;
  template <class... Values>
  void tell(std::string_view who, fmt::format_string<Values...> text, Values&&... values) const {
    if (trace != tracing::none) print(who, fmt::format(text, std::forward<Values>(values)...));
  }

  /// Ends the seed after this step. `promise` names the check, as docs/simulation.md does.
  template <class... Values>
  void violate(std::string_view promise, fmt::format_string<Values...> text, Values&&... values) {
    record_violation(promise, fmt::format(text, std::forward<Values>(values)...));
  }
  outcome result;

private:
  void lay_out();
  std::string shared_knobs();
  member& add(const std::string& name, std::string_view roles, const std::string& site, std::string knobs);

  bool step_outside() override;
  std::optional<time_point> next_due() const override;
  double seconds() const;
  void print(std::string_view who, std::string_view line) const;
  void record_violation(std::string_view promise, std::string_view text);

  const time_point started_ = now();
  std::multimap<time_point, std::function<void()>> agenda_;
};

}  // namespace troupe::testing::simulator
