#include <algorithm>
#include <memory>

#include "runtime/classad/forms.hpp"
#include "runtime/dag/load.hpp"
#include "runtime/dag/progress.hpp"
#include "runtime/dag/reports.hpp"
#include "runtime/dag/script_macros.hpp"
#include "runtime/system/codec.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/scratch_folder.hpp"

namespace troupe::fuzz {

namespace {

/// Without a dot or a slash, no path leads out of the folder.
std::string confined(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(
      safe, [](char c) { return c == '.' || c == '/'; }, '_');
  return safe;
}

/// Lets every step end, and says whether there was one. The jobs of every third node fail twice.
bool advance(dag::progress& state) {
  using kind = dag::fact::kind;
  bool moved = false;
  for (dag::node_index node = 0; node < state.rules().nodes.size(); ++node) {
    const int code = node % 3 == 2 && state.retries_used(node) < 2 ? 1 : 0;
    moved |= state.apply({kind::pre_ended, node});
    moved |= state.apply({kind::submitted, node, 1, 1});
    moved |= state.apply({kind::job_ended, node, 1, 0, code});
    if (state.phase_of(node) == dag::phase::post) script_words(state, node, dag::script_kind::post, 1);
    moved |= state.apply({kind::post_ended, node});
  }
  return moved;
}

struct nothing_under_way : dag::activity {
  bool runs_pre_script(dag::node_index) const override { return false; }
  std::size_t pre_scripts() const override { return 0; }
  dag::job_counts jobs_of(dag::node_index) const override { return {}; }
  dag::job_counts all_jobs() const override { return {}; }
};

const testing::scratch_folder& workflow_folder() {
  static const testing::scratch_folder folder;
  return folder;
}

/// Reads the workflow `w`, with this rescue file unless that is empty.
dag::plan load_with_rescue(std::string_view rescue) {
  dag::request asked{.folder = workflow_folder().path(), .files = {"w"}};
  if (!rescue.empty()) asked.rescue_file = workflow_folder().write("w.rescue", rescue);
  return dag::load(asked, "DAGMAN_ALLOW_MISSING_FILES = true\nDAGMAN_MAX_RESCUE_NUM = 1\n").made;
}

void check_reports(const dag::progress& state) {
  const nothing_under_way idle;
  const dag::reports report(state, idle, 1'000'000'000);
  if (state.rules().dot) report.dot();
  if (state.rules().status) classad::parse_ads(report.node_statuses(true));
  const std::string rescue = report.rescue();
  const dag::plan resumed = load_with_rescue(rescue);
  for (dag::node_index node = 0; node < resumed.nodes.size(); ++node) {
    require(state.phase_of(node) != dag::phase::done || resumed.nodes[node].done,
            "a rescue file keeps what is done", rescue);
  }
}

}  // namespace

/// The pages are the workflow `w`, the file `a`, and a rescue file.
void try_dag(std::string_view input) {
  workflow_folder().write("w", confined(take_page(input)));
  workflow_folder().write("a", confined(take_page(input)));
  dag::plan read;
  if (!is_accepted([&] { read = load_with_rescue(input); })) return;
  // Splices multiply nodes, and more would reach no other code.
  constexpr std::size_t most_nodes = 200;
  if (read.nodes.size() > most_nodes) return;

  const std::string stored = encode(read);
  const auto plan = std::make_shared<const dag::plan>(dag::decode_plan(stored));
  require(encode(*plan) == stored, "a plan comes back from the store");
  dag::progress state(plan);
  while (advance(state)) {
  }
  require(state.is_stopping() || state.count(dag::phase::waiting) == (state.awaits_final() ? 1 : 0),
          "no node of an accepted workflow waits for ever");
  check_reports(state);
}

}  // namespace troupe::fuzz
