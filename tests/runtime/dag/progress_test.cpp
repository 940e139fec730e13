#include <random>

#include "runtime/classad/forms.hpp"
#include "runtime/dag/dispatcher.hpp"
#include "runtime/dag/reports.hpp"
#include "runtime/dag/script_macros.hpp"
#include "tests/runtime/dag/dag_folder.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(rules)

using dag::phase;
using kind = dag::fact::kind;

struct run : dag_folder, dag::activity {
  explicit run(std::string_view text) : state(std::make_shared<const dag::plan>(load(text).made)) {}

  /// Submits the node's jobs, and ends them with these codes.
  void jobs_end(dag::node_index node, const std::vector<int>& codes) {
    BOOST_REQUIRE(state.apply({kind::submitted, node, ++cluster, static_cast<int>(codes.size())}));
    for (int proc = 0; const int code : codes) state.apply({kind::job_ended, node, cluster, proc++, code});
  }
  void script_ends(kind which, dag::node_index node, int code) {
    BOOST_REQUIRE(state.apply({.what = which, .node = node, .code = code}));
  }
  /// A letter for each node: waiting, <pre, submit, queued, >post, Done, Failed or futile.
  std::string phases() const {
    std::string letters;
    for (dag::node_index node = 0; node < state.rules().nodes.size(); ++node)
      letters += std::string_view("w<sq>DFx")[static_cast<std::size_t>(state.phase_of(node))];
    return letters;
  }
  dag::reports reports() const { return {state, *this, 0}; }

  bool runs_pre_script(dag::node_index) const override { return false; }
  std::size_t pre_scripts() const override { return 0; }
  dag::job_counts jobs_of(dag::node_index) const override { return {}; }
  dag::job_counts all_jobs() const override { return {}; }

  dag::progress state;
  int cluster = 0;
};

BOOST_AUTO_TEST_CASE(the_last_part_of_a_node_to_run_decides) {
  constexpr int absent = -1;
  for (const int pre : {absent, 0, 1}) {
    for (const int job : {0, 1}) {
      for (const int post : {absent, 0, 1}) {
        run one(jobs("A") + (pre == absent ? "" : "SCRIPT PRE A x\n") +
                (post == absent ? "" : "SCRIPT POST A x\n"));
        if (pre != absent) one.script_ends(kind::pre_ended, 0, pre);
        if (pre != 1) one.jobs_end(0, {job});
        if (pre != 1 && post != absent) one.script_ends(kind::post_ended, 0, post);
        const bool succeeds = pre != 1 && (post == absent ? job : post) == 0;
        BOOST_TEST(one.phases() == (succeeds ? "D" : "F"), pre << ' ' << job << ' ' << post);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(pre_skip_ends_a_node_well) {
  run one(jobs("A B") + "SCRIPT PRE A x\nSCRIPT POST A x\nPRE_SKIP A 7\nPARENT A CHILD B");
  one.script_ends(kind::pre_ended, 0, 7);
  BOOST_TEST(one.phases() == "Ds");
}

BOOST_AUTO_TEST_CASE(a_retry_starts_the_whole_node_again_unless_the_code_forbids) {
  run one(jobs("A") + "SCRIPT PRE A x\nRETRY A 5 UNLESS-EXIT 9");
  one.script_ends(kind::pre_ended, 0, 0);
  one.jobs_end(0, {1});
  BOOST_TEST(one.phases() == "<");
  one.script_ends(kind::pre_ended, 0, 0);
  one.jobs_end(0, {9});
  BOOST_TEST(one.phases() == "F");
  BOOST_TEST(one.state.retries_used(0) == 1);
  BOOST_TEST(one.state.failure_of(0) == "its job in cluster 2 exited with 9");
}

BOOST_AUTO_TEST_CASE(a_failure_makes_descendants_futile_but_not_weak_children) {
  run one(jobs("A B C D E") + "PARENT A CHILD B\nWEAK PARENT B CHILD C\nWEAK PARENT A CHILD D");
  one.jobs_end(0, {1});
  BOOST_TEST(one.phases() == "Fxxss");
}

BOOST_AUTO_TEST_CASE(an_abort_overrides_retries_and_the_final_node_has_the_last_word) {
  const std::string text = jobs("A B") + "RETRY A 3\nABORT-DAG-ON A 10 RETURN 2\n";
  run plain(text);
  plain.state.apply({kind::submitted, 1, 99, 1});
  plain.jobs_end(0, {10});
  BOOST_TEST(plain.phases() == "Fq");
  BOOST_TEST(plain.state.must_remove_jobs(1));
  BOOST_TEST(plain.state.exit_code() == 2);

  run ending(text + "FINAL F s\n");
  ending.jobs_end(0, {10});
  ending.state.apply({kind::final_due});
  BOOST_TEST(!ending.state.is_stopped(2));
  ending.jobs_end(2, {0});
  BOOST_TEST(ending.state.exit_code() == 0);
}

BOOST_AUTO_TEST_CASE(a_node_of_many_jobs_fails_past_its_tolerance) {
  run one(jobs("A B") + "TOLERANCE A 25%\n");
  one.jobs_end(0, {0, 3, 0, 0});
  one.state.apply({kind::submitted, 1, 50, 2});
  one.state.apply({kind::job_ended, 1, 50, 1, -9});
  BOOST_TEST(one.state.must_remove_jobs(1));
  BOOST_TEST(!one.state.apply({kind::job_ended, 1, 50, 1, 0}));
  one.state.apply({kind::job_ended, 1, 50, 0, dag::return_removed});
  BOOST_TEST(one.phases() == "DF");
  BOOST_TEST(one.state.failure_of(1) == "its job in cluster 50 died of signal 9");
}

BOOST_AUTO_TEST_CASE(scripts_get_their_macros) {
  run one(jobs("A") +
          "RETRY A 4\nSCRIPT POST A x $NODE $job $RETURN a=$RETURN $JOBID $MAX_RETRIES $DAGID $SUCCESS "
          "$PRE_SCRIPT_RETURN $JOB_COUNT $JOB_ABORT_COUNT $EXIT_CODES $EXIT_CODE_COUNTS $EXIT_CODE_LIST");
  one.jobs_end(0, {0, 3, dag::return_removed, 0});
  BOOST_TEST(fmt::to_string(fmt::join(dag::script_words(one.state, 0, dag::script_kind::post, 77), " ")) ==
             "x A A 3 a=$RETURN 1.3 4 77 False -1 4 1 0,3 0:2,3:1 0,3,,0");
}

BOOST_AUTO_TEST_CASE(nodes_start_by_priority_within_their_limits) {
  run one(jobs("A B C D") + "PRIORITY C 1\nCATEGORY A c\nCATEGORY C c\nMAXJOBS c 1\n");
  dag::dispatcher due(one.state);
  BOOST_TEST(*due.take_submission(2) == 2U);
  BOOST_TEST(*due.take_submission(2) == 1U);
  BOOST_TEST(!due.take_submission(2));
  one.jobs_end(2, {0});
  due.notice(2);
  BOOST_TEST(*due.take_submission(2) == 0U);
}

BOOST_AUTO_TEST_CASE(a_long_chain_of_empty_nodes_needs_no_stack) {
  constexpr dag::node_index length = 100'000;
  dag::plan made;
  made.nodes.resize(length, {.noop = true});
  for (dag::node_index each = 1; each < length; ++each) made.dependencies.push_back({{each - 1}, {each}});
  const dag::progress whole(std::make_shared<const dag::plan>(std::move(made)));
  BOOST_TEST(whole.count(phase::done) == length);
}

BOOST_AUTO_TEST_CASE(in_random_graphs_a_node_runs_just_when_all_its_parents_have_succeeded) {
  std::mt19937 random(1);
  constexpr dag::node_index size = 12;
  for (int round = 0; round < 100; ++round) {
    std::string text = jobs("0 1 2 3 4 5 6 7 8 9 10 11");
    std::vector<std::vector<dag::node_index>> parents(size);
    for (int line = 0; line < 8; ++line) {
      const auto cut = 1 + random() % (size - 1);
      const auto pick = [&](auto from, auto to) {
        return static_cast<dag::node_index>(from + random() % (to - from));
      };
      const dag::node_index above[] = {pick(0U, cut), pick(0U, cut)};
      const dag::node_index below[] = {pick(cut, size), pick(cut, size)};
      text += fmt::format("PARENT {} CHILD {}\n", fmt::join(above, " "), fmt::join(below, " "));
      for (const auto child : below) parents[child].insert(parents[child].end(), above, above + 2);
    }
    run one(text);
    dag::dispatcher due(one.state);
    const auto is_free = [&](dag::node_index node) {
      return std::ranges::all_of(parents[node],
                                 [&](auto each) { return one.state.phase_of(each) == phase::done; });
    };
    while (const auto node = due.take_submission(0)) {
      BOOST_TEST(is_free(*node));
      one.jobs_end(*node, {random() % 5 == 0 ? 1 : 0});
      for (const auto each : one.state.take_changed()) due.notice(each);
    }
    for (dag::node_index node = 0; node < size; ++node)
      BOOST_TEST((one.state.phase_of(node) == phase::futile) == !is_free(node), text);
  }
}

BOOST_AUTO_TEST_CASE(the_reports_are_in_formats_that_can_be_read_back) {
  const std::string text =
      jobs("A") + "JOB \"\\\"B\\\\\" s\n" + jobs("C D") + "PARENT C CHILD D\nNODE_STATUS_FILE st\nDOT d\n";
  run one(text);
  for (const dag::node_index node : {0, 1, 2}) one.jobs_end(node, {node == 2 ? 1 : 0});
  one.write("w.dag.rescue001", one.reports().rescue());
  BOOST_TEST(one.reports().rescue().find("#   C,<ENDLIST>\n\nDONE A\n") != std::string::npos);
  BOOST_TEST(one.load(text).made.nodes[1].done);
  BOOST_TEST(one.reports().table().find("    2       0        0       0       0          1        1\n") !=
             std::string::npos);
  BOOST_TEST(one.reports().dot().find(R"x("\"B\\" [shape=ellipse style=bold label="\"B\\ (Done)"];)x") !=
             std::string::npos);

  const std::string statuses = one.reports().node_statuses(true);
  const classad::ad whole = classad::parse_ad(statuses.substr(0, statuses.find("]\n") + 1));
  BOOST_TEST(*whole.integer("DagStatus") == 6);
  BOOST_TEST(*whole.integer("NodesFutile") == 1);
}

BOOST_AUTO_TEST_SUITE_END()
