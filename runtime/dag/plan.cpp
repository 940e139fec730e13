#include "runtime/dag/plan.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "runtime/system/codec.hpp"

namespace troupe::dag {

plan decode_plan(std::string_view bytes) {
  auto whole = decode<plan>(bytes);
  const auto in = [](const auto& table) {
    return [&table](std::optional<std::uint32_t> place) { return !place || *place < table.size(); };
  };
  const auto is_sound_node = [&](const node& each) {
    return in(whole.descriptions)(each.description) && in(whole.folders)(each.folder) &&
           in(whole.category_limits)(each.category) && std::ranges::all_of(each.scripts, in(whole.scripts)) &&
           std::ranges::all_of(each.variables, in(whole.variables));
  };
  const auto is_sound_dependency = [&](const dependency& each) {
    return std::ranges::all_of(each.parents, in(whole.nodes)) &&
           std::ranges::all_of(each.children, in(whole.nodes));
  };
  if (!in(whole.nodes)(whole.final_node) || !std::ranges::all_of(whole.nodes, is_sound_node) ||
      !std::ranges::all_of(whole.dependencies, is_sound_dependency) ||
      std::ranges::any_of(whole.scripts, [](const script& each) { return each.words.empty(); })) {
    throw std::runtime_error("the workflow's plan is malformed");
  }
  return whole;
}

adjacency::adjacency(const plan& whole, std::vector<node_index> dependency::*side)
    : starts_(whole.nodes.size() + 1) {
  for (const dependency& each : whole.dependencies) {
    for (const node_index member : each.*side) ++starts_[member];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  entries_.resize(starts_.back());
  for (auto place = static_cast<std::uint32_t>(whole.dependencies.size()); place-- > 0;) {
    for (const node_index member : whole.dependencies[place].*side) entries_[--starts_[member]] = place;
  }
}

}  // namespace troupe::dag
