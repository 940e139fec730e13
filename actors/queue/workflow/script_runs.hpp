#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>

#include "actors/protocol/actor.hpp"
#include "runtime/dag/plan.hpp"
#include "runtime/process/host.hpp"

namespace troupe::actors::queue {

/// From a script's keeper.
struct script_event {
  std::uint64_t number = 0;
  std::uint64_t serial = 0;
  process::keeper_event event;
};

/// The scripts that a workflow runs, each under a keeper of its own, which ends with this object or the node.
class script_runs {
public:
  struct ending {
    dag::node_index node = 0;
    dag::script_kind kind = dag::script_kind::pre;
    /// Absent if it was cut short, and has decided nothing.
    std::optional<int> code;
    /// Why it could not start, or why its keeper is gone.
    std::string cause;
    std::vector<std::string> words;
    /// What DEBUG has captured.
    std::string output;
  };
  struct place {
    process::host& host;
    context& world;
    std::string owner;
    std::string execute_folder;
    int workflow = 0;
  };

  explicit script_runs(place where) : where_(std::move(where)) {}

  /// A script's number, which stays the same for the workflow's life.
  static std::uint64_t number_of(dag::node_index node, dag::script_kind kind) {
    return std::uint64_t{node} * dag::script_kinds + static_cast<std::uint64_t>(kind);
  }
  static dag::node_index node_of(std::uint64_t number) {
    return static_cast<dag::node_index>(number / dag::script_kinds);
  }
  static dag::script_kind kind_of(std::uint64_t number) {
    return static_cast<dag::script_kind>(number % dag::script_kinds);
  }

  /// From here on it counts as running, until `take` or `cancel` returns its ending.
  void reserve(std::uint64_t number);
  void launch(std::uint64_t number, const dag::script& rules, std::vector<std::string> words,
              const std::string& folder, const std::vector<std::string>& environment);
  /// For one that is only reserved.
  ending cancel(std::uint64_t number) { return finish(number, std::nullopt, ""); }
  /// Stops those that have been launched, and whose node is `wanted`.
  void stop(const std::function<bool(dag::node_index)>& wanted);
  std::optional<ending> take(script_event& news);

  bool has(std::uint64_t number) const { return runs_.contains(number); }
  std::size_t count(dag::script_kind kind) const { return counts_[static_cast<std::size_t>(kind)]; }
  bool empty() const { return runs_.empty(); }

private:
  struct run {
    std::unique_ptr<process::keeper> keeper;
    std::vector<std::string> words;
    std::string output;
    /// Tells its events from those of an earlier run.
    std::uint64_t serial = 0;
    bool is_stopping = false;
  };

  ending finish(std::uint64_t number, std::optional<int> code, std::string cause);

  place where_;
  std::map<std::uint64_t, run> runs_;
  std::array<std::size_t, dag::script_kinds> counts_{};
  std::uint64_t launches_ = 0;
};

}  // namespace troupe::actors::queue
