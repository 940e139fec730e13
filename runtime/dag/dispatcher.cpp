#include "runtime/dag/dispatcher.hpp"

namespace troupe::dag {

dispatcher::dispatcher(const progress& state)
    : state_(state),
      categories_(state.rules().category_limits.size()),
      occupies_(state.rules().nodes.size()) {
  for (node_index each = 0; each < occupies_.size(); ++each) notice(each);
}

dispatcher::turn dispatcher::turn_of(node_index node) const {
  return {-std::int64_t{state_.rules().nodes[node].priority}, node};
}

void dispatcher::notice(node_index node) {
  const phase now = state_.phase_of(node);
  now == phase::queued ? occupy(node) : vacate(node);
  if (now == phase::pre) pre_.insert(turn_of(node));
  if (now == phase::submit) submissions_.insert(turn_of(node));
  if (now == phase::post) post_.insert(turn_of(node));
}

void dispatcher::occupy(node_index node) {
  if (occupies_[node]) return;
  occupies_[node] = true;
  ++active_;
  if (const auto place = state_.rules().nodes[node].category) ++categories_[*place].active;
}

void dispatcher::vacate(node_index node) {
  if (!occupies_[node]) return;
  occupies_[node] = false;
  --active_;
  if (const auto place = state_.rules().nodes[node].category) {
    category& freed = categories_[*place];
    --freed.active;
    if (!freed.parked.empty()) submissions_.insert(freed.parked.extract(freed.parked.begin()));
  }
}

std::optional<node_index> dispatcher::take(std::set<turn>& list, phase wanted) {
  while (!list.empty()) {
    const node_index node = list.extract(list.begin()).value().second;
    if (state_.phase_of(node) == wanted && !state_.is_stopped(node)) return node;
  }
  return std::nullopt;
}

std::optional<node_index> dispatcher::take_script(script_kind kind) {
  return kind == script_kind::pre ? take(pre_, phase::pre) : take(post_, phase::post);
}

std::optional<node_index> dispatcher::take_submission(int most_nodes) {
  if (most_nodes > 0 && active_ >= most_nodes) return std::nullopt;
  while (const auto node = take(submissions_, phase::submit)) {
    const auto place = state_.rules().nodes[*node].category;
    const auto limit = place ? state_.rules().category_limits[*place] : std::nullopt;
    if (limit && categories_[*place].active >= *limit) {
      categories_[*place].parked.insert(turn_of(*node));
      continue;
    }
    occupy(*node);
    return node;
  }
  return std::nullopt;
}

}  // namespace troupe::dag
