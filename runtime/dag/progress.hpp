#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "runtime/dag/plan.hpp"

namespace troupe::dag {

/// DAGMan's values of $RETURN for jobs that gave none. A signal is its negative.
inline constexpr int return_not_submitted = -1001;
inline constexpr int return_removed = -1002;
inline constexpr int return_skipped = -1004;
/// For a script that could not be started.
inline constexpr int return_not_started = -1000;

/// Something that has happened to a workflow. Its plan and its facts, in order, are all of its state.
struct fact {
  /// Stored by number, so new kinds go at the end.
  enum class kind : std::uint8_t {
    pre_ended,
    /// `number` jobs of `cluster` are in the queue.
    submitted,
    not_submitted,
    /// The job `cluster`.`number` has ended.
    job_ended,
    post_ended,
    /// The workflow's own job has been removed.
    removed,
    /// Nothing else runs or can run, so the FINAL node is due.
    final_due,
  };
  kind what = kind::pre_ended;
  node_index node = 0;
  int cluster = 0;
  int number = 0;
  int code = 0;
  /// Why something could not be started.
  std::string cause = {};
  TROUPE_FIELDS(what, node, cluster, number, code, cause)
};

/// Where a node stands. `pre`, `submit` and `post` name the step that is due or under way.
enum class phase : std::uint8_t { waiting, pre, submit, queued, post, done, failed, futile };
inline constexpr std::size_t phases = 8;

/// The values of DAG_Status.
enum class workflow_status : std::uint8_t { ok, error, node_failed, aborted, removed };

/// The present try of a node that is under way.
struct node_try {
  /// By ProcId, for the jobs that have ended.
  std::vector<std::optional<int>> codes;
  std::size_t ended = 0;
  std::size_t failures = 0;
  /// $RETURN and $PRE_SCRIPT_RETURN.
  int job_return = 0;
  int pre_return = -1;
  /// More jobs have failed than the node tolerates.
  bool has_failed = false;
  std::string cause;
};

/// The rules of DAGMan: what each fact means for the nodes. The same facts always lead to the same state, at
/// a cost linear in the plan and the facts.
class progress {
public:
  explicit progress(std::shared_ptr<const plan> whole);

  /// Returns false, and changes nothing, if the fact does not fit the state of its node.
  bool apply(const fact& news);

  /// The nodes that have entered a phase since the last call. One may be there twice.
  std::vector<node_index> take_changed() { return std::exchange(changed_, {}); }

  const plan& rules() const { return *plan_; }
  phase phase_of(node_index node) const { return nodes_[node].now; }
  int retries_used(node_index node) const { return nodes_[node].retries; }
  /// Of its last jobs, or 0.
  int cluster_of(node_index node) const { return nodes_[node].cluster; }
  /// For a node from `pre` to `post`.
  const node_try& try_of(node_index node) const;
  /// Empty unless the node has failed.
  std::string failure_of(node_index node) const;
  std::size_t count(phase of) const { return counts_[static_cast<std::size_t>(of)]; }

  /// Empty for a node with no parents, or with more than `most`.
  std::vector<node_index> parents_of(node_index node, std::size_t most) const;
  bool has_only_weak_children(node_index node) const;

  /// After an abort or a removal, nothing of this node may start, and what runs of it must end.
  bool is_stopped(node_index node) const;
  /// Its jobs are in the queue, and can no longer matter.
  bool must_remove_jobs(node_index node) const;
  bool is_stopping() const { return stop_ != workflow_status::ok; }
  bool awaits_final() const { return plan_->final_node && phase_of(*plan_->final_node) == phase::waiting; }
  workflow_status status() const;
  /// Once nothing more can run.
  int exit_code() const;

private:
  struct node_state {
    phase now = phase::waiting;
    int retries = 0;
    int cluster = 0;
    std::uint32_t blockers = 0;
  };

  bool fits(const fact& news) const;
  void enter(node_index node, phase next);
  void begin(node_index node);
  void after_pre(node_index node, int code);
  void begin_jobs(node_index node);
  void note_job(const fact& news);
  void after_jobs(node_index node);
  void conclude(node_index node, int code, std::string_view subject);
  bool aborts(node_index node, int code);
  void tell_children();

  std::shared_ptr<const plan> plan_;
  adjacency as_parent_;
  adjacency as_child_;
  std::vector<node_state> nodes_;
  /// For each dependency, the parents that have not satisfied it; 0 too once it is broken.
  std::vector<std::uint32_t> unmet_;
  std::unordered_map<node_index, node_try> tries_;
  std::unordered_map<node_index, std::string> failures_;
  std::array<std::size_t, phases> counts_{};
  /// Nodes whose end their children have yet to hear of. A list, since a chain may be deeper than the stack.
  std::vector<node_index> ended_;
  std::vector<node_index> changed_;

  workflow_status stop_ = workflow_status::ok;
  int abort_code_ = 0;
  bool was_removed_ = false;
  bool stops_final_ = false;
};

}  // namespace troupe::dag

MSGPACK_ADD_ENUM(troupe::dag::fact::kind)
