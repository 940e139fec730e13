#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "runtime/dag/draft.hpp"
#include "runtime/submit/file_lists.hpp"

namespace troupe::dag {

namespace {

class graph_check {
public:
  graph_check(draft& whole, bool allows_missing_files)
      : whole_(whole),
        made_(whole.made),
        allows_missing_files_(allows_missing_files),
        as_child_(made_, &dependency::children),
        blockers_(made_.nodes.size()),
        after_script_(made_.nodes.size()) {}

  void run() {
    sort();
    const auto stuck = std::ranges::find_if(blockers_, [](std::size_t count) { return count > 0; });
    if (stuck != blockers_.end()) refuse_cycle(static_cast<node_index>(stuck - blockers_.begin()));
    if (made_.final_node && !made_.scripts.empty()) after_script_[*made_.final_node] = true;
    for (node_index each = 0; each < made_.nodes.size(); ++each) check_files(each);
  }

private:
  /// Leaves blockers only on the nodes that lie on or behind a cycle.
  void sort() {
    const adjacency as_parent(made_, &dependency::parents);
    std::vector<std::size_t> waiting;
    waiting.reserve(made_.dependencies.size());
    for (const dependency& each : made_.dependencies) waiting.push_back(each.parents.size());
    std::vector<bool> behind_script(waiting.size());
    std::vector<node_index> free;
    for (node_index each = 0; each < made_.nodes.size(); ++each) {
      blockers_[each] = as_child_[each].size();
      if (blockers_[each] == 0) free.push_back(each);
    }
    while (!free.empty()) {
      const node_index parent = free.back();
      free.pop_back();
      const node& rules = made_.nodes[parent];
      const bool scripted =
          after_script_[parent] || rules.has(script_kind::pre) || rules.has(script_kind::post);
      for (const std::uint32_t edge : as_parent[parent]) {
        if (scripted) behind_script[edge] = true;
        if (--waiting[edge] > 0) continue;
        for (const node_index child : made_.dependencies[edge].children) {
          if (behind_script[edge]) after_script_[child] = true;
          if (--blockers_[child] == 0) free.push_back(child);
        }
      }
    }
  }

  /// A blocked node has a blocked parent, so going upwards must come round.
  [[noreturn]] void refuse_cycle(node_index at) const {
    const auto is_blocked = [this](node_index each) { return blockers_[each] > 0; };
    std::vector<bool> seen(blockers_.size());
    std::vector<std::pair<node_index, std::uint32_t>> way;
    while (!seen[at]) {
      seen[at] = true;
      for (const std::uint32_t edge : as_child_[at]) {
        const std::vector<node_index>& parents = made_.dependencies[edge].parents;
        const auto parent = std::ranges::find_if(parents, is_blocked);
        if (parent == parents.end()) continue;
        way.emplace_back(std::exchange(at, *parent), edge);
        break;
      }
    }
    constexpr std::size_t most_shown = 10;
    std::string names = made_.nodes[at].name;
    std::uint32_t last_edge = 0;
    for (std::size_t step = 0;; ++step) {
      const auto [child, edge] = way[way.size() - 1 - step];
      last_edge = std::max(last_edge, edge);
      if (step <= most_shown || child == at)
        names += " -> " + (step == most_shown && child != at ? "..." : made_.nodes[child].name);
      if (child == at) break;
    }
    whole_.dependency_places[last_edge].fail("this closes a cycle: " + names);
  }

  void check_files(node_index index) {
    const node& rules = made_.nodes[index];
    if (rules.done) return;
    const std::string& folder = made_.folders[rules.folder];
    bool may_come = after_script_[index];
    const auto check_script = [&](script_kind kind) {
      if (const auto place = rules.scripts[static_cast<std::size_t>(kind)]) {
        require(submit::path_from(folder, made_.scripts[*place].words.front()), X_OK, "run the script",
                may_come, whole_.script_places[*place]);
      }
    };
    check_script(script_kind::pre);
    may_come = may_come || rules.has(script_kind::pre);
    check_script(script_kind::post);
    check_script(script_kind::hold);

    const description& source = made_.descriptions[rules.description];
    if (rules.noop || source.inline_text) return;
    // To have a job write a SUBDAG's file is the usual way to grow a workflow as it runs.
    if (source.is_workflow && !as_child_[index].empty()) return;
    require(submit::path_from(folder, source.file), R_OK,
            source.is_workflow ? "read the DAG file" : "read the submit file", may_come,
            whole_.node_places[index]);
  }

  void require(const std::string& path, int rights, std::string_view use, bool may_come, const place& where) {
    const auto [entry, is_new] = troubles_.try_emplace(fmt::format("{}{}", rights, path));
    if (is_new && ::access(path.c_str(), rights) != 0) entry->second = errno;
    if (entry->second == 0) return;
    const std::string cause =
        fmt::format("cannot {} {}: {}", use, path, std::generic_category().message(entry->second));
    if (!may_come && !allows_missing_files_) {
      where.fail(cause + (entry->second == ENOENT
                              ? ". If an earlier job writes it, set DAGMAN_ALLOW_MISSING_FILES = true"
                              : ""));
    }
    if (!std::exchange(warned_, true))
      whole_.warnings.push_back(where.remark(cause + ". It must be there when its node is due"));
  }

  draft& whole_;
  const plan& made_;
  bool allows_missing_files_;
  adjacency as_child_;
  std::vector<std::size_t> blockers_;
  /// Whether one of its ancestors has a script, which might write its files.
  std::vector<bool> after_script_;
  std::unordered_map<std::string, int> troubles_;
  bool warned_ = false;
};

}  // namespace

void check_graph(draft& whole, bool allows_missing_files) {
  graph_check(whole, allows_missing_files).run();
}

}  // namespace troupe::dag
