#pragma once

#include <optional>
#include <set>
#include <vector>

#include "runtime/dag/progress.hpp"

namespace troupe::dag {

/// Chooses which of the due steps start next: by priority, then in the order of the file, and within the
/// limits on jobs and categories. It keeps nothing that a restart could not work out from the `progress`.
class dispatcher {
public:
  explicit dispatcher(const progress& state);

  /// For a node whose phase has changed, and for one whose step was taken and must be taken again.
  void notice(node_index node);

  /// These take a node off its list. `most_nodes` may have jobs at a time, or any number with 0.
  std::optional<node_index> take_script(script_kind kind);
  std::optional<node_index> take_submission(int most_nodes);

private:
  /// The negated priority, and the node.
  using turn = std::pair<std::int64_t, node_index>;
  struct category {
    int active = 0;
    /// Those whose turn came while it was full.
    std::set<turn> parked;
  };

  turn turn_of(node_index node) const;
  void occupy(node_index node);
  void vacate(node_index node);
  std::optional<node_index> take(std::set<turn>& list, phase wanted);

  const progress& state_;
  std::set<turn> pre_;
  std::set<turn> post_;
  std::set<turn> submissions_;
  std::vector<category> categories_;
  /// Whether a node has jobs, or is being submitted.
  std::vector<bool> occupies_;
  int active_ = 0;
};

}  // namespace troupe::dag
