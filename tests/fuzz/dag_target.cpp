#include <algorithm>
#include <memory>

#include "runtime/dag/load.hpp"
#include "runtime/dag/progress.hpp"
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

/// Lets every step succeed, and says whether there was one.
bool advance(dag::progress& state) {
  using kind = dag::fact::kind;
  bool moved = false;
  for (dag::node_index node = 0; node < state.rules().nodes.size(); ++node) {
    moved |= state.apply({kind::pre_ended, node});
    moved |= state.apply({kind::submitted, node, 1, 1});
    moved |= state.apply({kind::job_ended, node, 1, 0});
    moved |= state.apply({kind::post_ended, node});
  }
  return moved;
}

}  // namespace

/// The first page is the workflow `w`, and the rest is the file `a`.
void try_dag(std::string_view input) {
  static const testing::scratch_folder folder;
  folder.write("w", confined(take_page(input)));
  folder.write("a", confined(input));
  dag::loaded read;
  const char* const knobs = "DAGMAN_ALLOW_MISSING_FILES = true\nDAGMAN_MAX_RESCUE_NUM = 1\n";
  if (!is_accepted([&] { read = dag::load({.folder = folder.path(), .files = {"w"}}, knobs); })) return;

  const std::string stored = encode(read.made);
  const auto plan = std::make_shared<const dag::plan>(dag::decode_plan(stored));
  require(encode(*plan) == stored, "a plan comes back from the store");
  dag::progress state(plan);
  while (advance(state)) {
  }
  require(state.is_stopping() || state.count(dag::phase::waiting) == (state.awaits_final() ? 1 : 0),
          "no node of an accepted workflow waits for ever");
}

}  // namespace troupe::fuzz
