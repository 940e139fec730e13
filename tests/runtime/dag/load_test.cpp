#include <algorithm>

#include "runtime/dag/clerk.hpp"
#include "runtime/dag/draft.hpp"
#include "runtime/dag/errands.hpp"
#include "runtime/dag/knobs.hpp"
#include "runtime/system/codec.hpp"
#include "tests/runtime/dag/dag_folder.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_FIXTURE_TEST_SUITE(loading, dag_folder)

/// "A B>C; C>D"
std::string edges(const dag::plan& made) {
  std::vector<std::string> lines;
  const auto names = [&](const std::vector<dag::node_index>& side) {
    std::string text;
    for (const dag::node_index each : side) text += (text.empty() ? "" : " ") + made.nodes[each].name;
    return text;
  };
  lines.reserve(made.dependencies.size());
  for (const auto& each : made.dependencies)
    lines.push_back(names(each.parents) + '>' + names(each.children));
  return fmt::to_string(fmt::join(lines, "; "));
}

std::string variables(const dag::plan& made, dag::node_index node) {
  std::string text;
  for (const std::uint32_t place : made.nodes[node].variables) {
    const dag::variable& each = made.variables[place];
    text += fmt::format("{}{}{}|", each.name, each.appended ? "+=" : "=", each.value);
  }
  return text;
}

BOOST_AUTO_TEST_CASE(a_file_as_users_save_it_gives_the_same_plan) {
  const std::string clean =
      encode(load("JOB A s\nJOB B s NOOP\nPARENT A CHILD B\nRETRY A 2 UNLESS-EXIT 3\nVARS A v=\"1\"\n").made);
  for (const char* text : {
           "\xEF\xBB\xBFJOB A s\r\nJOB B s NOOP\r\nPARENT A CHILD B\r\nRETRY A 2 UNLESS-EXIT 3\r\nVARS A "
           "v=\"1\"",
           "# first\n\n  job\tA  s \nJob B \"s\" noop\nParent A \\\n Child B\nRetry A 2 unless_exit 3\nvars "
           "A v = \"1\"\n",
           "PARENT A CHILD B\nRETRY A 2 UNLESS-EXIT 3\nVARS A v=\"1\"\nJOB A s\nJOB B s NOOP\n",
       }) {
    BOOST_TEST((encode(load(text).made) == clean), text);
  }
}

BOOST_AUTO_TEST_CASE(each_fault_names_its_file_and_line) {
  write("self.dag", "\nSPLICE S self.dag\n");
  write("final.dag", "FINAL F s\n");
  write("one.dag", jobs("N"));
  write("bad.conf", "\nDAGMAN_MAX_JOBS_IDLE = many\n");
  const std::pair<std::string, std::string> cases[] = {
      {"PARENT A CHILD Bb", "w.dag, line 3: there is no node 'Bb'"},
      {"PARENT A CHILD B\nPARENT B CHILD A", "w.dag, line 4: this closes a cycle: A -> B -> A"},
      {"PARENT B CHILD B", "w.dag, line 3: this closes a cycle: B -> B"},
      {"PARENT A B", "w.dag, line 3: PARENT needs CHILD"},
      {"PARENT A CHILD", "w.dag, line 3: PARENT needs CHILD"},
      {"PARENT CHILD B", "w.dag, line 3: PARENT needs at least one parent"},
      {"PARENT A CHILD B # why", "w.dag, line 3: there is no node '#'. A comment needs a line of its own"},
      {"JOB A s", "w.dag, line 3: there is already a node 'A', at w.dag, line 1"},
      {"JOB C gone\nPARENT A CHILD C", "w.dag, line 3: cannot read the submit file ./gone: No such file"},
      {"SUBDAG EXTERNAL C gone", "w.dag, line 3: cannot read the DAG file ./gone"},
      {"SCRIPT POST A gone", "w.dag, line 3: cannot run the script ./gone"},
      {"SCRIPT PRE A s", "w.dag, line 3: cannot run the script ./s: Permission denied"},
      {"INCLUDE gone", "w.dag, line 3: cannot open ./gone"},
      {"CONFIG gone", "w.dag, line 3: cannot open ./gone"},
      {"CONFIG bad.conf", "./bad.conf, line 2: DAGMAN_MAX_JOBS_IDLE = many"},
      {"INCLUDE w.dag", "w.dag, line 3: ./w.dag includes itself"},
      {"SPLICE S self.dag", "self.dag, line 2: ./self.dag includes itself"},
      {"SPLICE S final.dag", "final.dag, line 1: a workflow has at most one FINAL node"},
      {"SPLICE S one.dag\nRETRY S 1", "w.dag, line 4: S is a splice"},
      {"FINAL F s\nPARENT A CHILD F", "w.dag, line 4: the FINAL node can have no parent"},
      {"FINAL F s\nRETRY F 1", "w.dag, line 4: RETRY cannot name the FINAL node"},
      {"JOB C+D s", "w.dag, line 3: 'C+D' cannot be a name"},
      {"JOB C s FAST", "w.dag, line 3: JOB cannot take 'FAST'"},
      {"JOB C {\nexecutable = x", "w.dag, line 3: the description is never closed"},
      {"RETRY A -1", "w.dag, line 3: RETRY needs a number of retries from 0"},
      {"PRE_SKIP A 0", "w.dag, line 3: PRE_SKIP needs an exit code from 1 to 255"},
      {"ABORT-DAG-ON A 1 RETURN 256", "w.dag, line 3: ABORT_DAG_ON needs an exit code after RETURN"},
      {"VARS A v=\"open", "w.dag, line 3: the quote in"},
      {"VARS A queue_size=\"1\"", "w.dag, line 3: 'queue_size' cannot name a variable"},
      {"SCRIPT A x", "w.dag, line 3: SCRIPT needs PRE, POST or HOLD"},
      {"PARNET A CHILD B", "w.dag, line 3: there is no command 'PARNET'. Did you mean 'PARENT'?"},
      {"executable = x", "w.dag, line 3: there is no command 'EXECUTABLE'. This looks like a submit file"},
      {"SERVICE C s", "w.dag, line 3: Troupe cannot do SERVICE yet"},
      {"REJECT", "w.dag, line 3: REJECT"},
  };
  for (const auto& [lines, start] : cases)
    BOOST_TEST(refusal(jobs("A B") + lines).substr(0, start.size()) == start);
  BOOST_TEST(refusal("# nothing\n") == "w.dag has no nodes");
}

BOOST_AUTO_TEST_CASE(a_file_may_be_missing_if_an_earlier_step_could_write_it) {
  BOOST_TEST(load("JOB A later\nSCRIPT PRE A x\n").warnings.size() == 1U);
  BOOST_TEST(load(jobs("A B") + "JOB C later\nSCRIPT POST A x\nPARENT A CHILD B\nPARENT B CHILD C")
                 .warnings.size() == 1U);
  BOOST_TEST(load("JOB A s\nSUBDAG EXTERNAL B later\nPARENT A CHILD B\n").warnings.empty());
  BOOST_TEST(load("JOB A never NOOP\nJOB B never DONE\n").warnings.empty());
  asked.environment = {"_CONDOR_DAGMAN_ALLOW_MISSING_FILES=true"};
  BOOST_TEST(load("JOB A later\n").warnings.size() == 1U);
}

BOOST_AUTO_TEST_CASE(the_last_command_wins_and_all_nodes_spares_the_final_one) {
  const dag::plan made = load(jobs("A B") + R"x(FINAL F s
VARS A name="first"
VARS ALL_NODES name="$(JOB)"
VARS B APPEND NAME="a \"b\" \\ \c" +Attr="1"
RETRY all_nodes 3
RETRY A 10
)x")
                             .made;
  BOOST_TEST(variables(made, 0) == "name=$(JOB)|");
  BOOST_TEST(variables(made, 1) == R"(NAME+=a "b" \ \c|MY.Attr+=1|)");
  BOOST_TEST(variables(made, 2) == "");
  BOOST_TEST(made.nodes[0].retries == 10);
  BOOST_TEST(made.nodes[1].retries == 3);
  BOOST_TEST(made.nodes[2].retries == 0);
}

BOOST_AUTO_TEST_CASE(a_splice_has_its_own_names_folder_and_categories) {
  write("in/s", "");
  write("in/x.dag", jobs("A B C") +
                        "PARENT A B CHILD C\nCATEGORY A own\nCATEGORY B +all\nMAXJOBS own 5\n"
                        "MAXJOBS +all 1\nRETRY ALL_NODES 1\n");
  const dag::plan made =
      load(
          "JOB T s\nSPLICE S x.dag DIR in\nSPLICE U x.dag DIR in\nPARENT T CHILD S\nPARENT S CHILD U\n"
          "MAXJOBS S+own 10\nMAXJOBS +all 2\n")
          .made;
  BOOST_TEST(edges(made) == "S+A S+B>S+C; U+A U+B>U+C; T>S+A S+B; S+C>U+A U+B");
  const auto limit_of = [&](std::size_t node) { return *made.category_limits[*made.nodes[node].category]; };
  BOOST_TEST(limit_of(1) == 10);
  BOOST_TEST(limit_of(4) == 5);
  BOOST_TEST(limit_of(2) == 2);
  BOOST_TEST(*made.nodes[2].category == *made.nodes[5].category);
  BOOST_TEST(made.folders[made.nodes[1].folder] == (path() / "in").native());
  BOOST_TEST(made.nodes[0].retries == 0);
}

BOOST_AUTO_TEST_CASE(descriptions_may_stand_in_the_file) {
  const dag::plan made = load(
                             "JOB A {\n # note\n executable = a\n} NOOP\nJOB B shared\n"
                             "SUBMIT-DESCRIPTION shared @=end\nexecutable = b\nqueue 2\n@end\n")
                             .made;
  BOOST_TEST(made.nodes[0].noop);
  BOOST_TEST(*made.descriptions[made.nodes[0].description].inline_text == "\nexecutable = a\nqueue\n");
  BOOST_TEST(*made.descriptions[made.nodes[1].description].inline_text == "executable = b\nqueue 2\n");
}

BOOST_AUTO_TEST_CASE(a_config_file_wins_over_the_environment_and_names_what_it_cannot_do) {
  write("c", "DAGMAN_MAX_JOBS_IDLE = 7\nDAGMAN_SUBMIT_DELAY = 1");
  asked.environment = {"_CONDOR_DAGMAN_MAX_JOBS_IDLE=3", "_CONDOR_DAGMAN_MAX_JOBS_SUBMITTED=4"};
  const dag::loaded found = load("CONFIG c\n" + jobs("A"));
  BOOST_TEST(found.made.limits.idle_jobs == 7);
  BOOST_TEST(found.made.limits.jobs == 4);
  BOOST_TEST(found.warnings.at(0).ends_with("line 2: DAGMAN_SUBMIT_DELAY has no effect in Troupe"));
}

BOOST_AUTO_TEST_CASE(the_newest_rescue_file_counts_unless_a_flag_says_otherwise) {
  write("w.dag.rescue001", "DONE A\n");
  write("w.dag.rescue002", "# Rescue\nDONE A\nDONE B\nDONE Gone\nRETRY C 1\n");
  const auto outcome = [&] {
    const dag::loaded found = load(jobs("A B C"));
    return fmt::format("{} done, writes {}, {} outdated",
                       std::ranges::count_if(found.made.nodes, &dag::node::done),
                       found.made.rescue_path.back(), found.rescue.outdated.size());
  };
  BOOST_TEST(outcome() == "2 done, writes 3, 0 outdated");
  asked.auto_rescue = false;
  BOOST_TEST(outcome() == "0 done, writes 3, 0 outdated");
  asked.force = true;
  BOOST_TEST(outcome() == "0 done, writes 1, 2 outdated");
  asked.rescue_from = 1;
  BOOST_TEST(outcome() == "1 done, writes 2, 1 outdated");
}

BOOST_AUTO_TEST_CASE(several_files_keep_their_names_apart) {
  write("in/s", "");
  write("in/v.dag", jobs("A"));
  asked.files.emplace_back("in/v.dag");
  asked.use_dag_dir = true;
  const dag::plan made = load(jobs("A")).made;
  BOOST_TEST(made.nodes[0].name + ' ' + made.nodes[1].name == "0.A 1.A");
  BOOST_TEST(made.folders[made.nodes[1].folder] == (path() / "in").native());
  BOOST_TEST(made.rescue_path.ends_with("/w.dag_multi.rescue001"));
}

BOOST_AUTO_TEST_CASE(a_wide_join_costs_the_sum_of_its_sides) {
  std::string parents;
  std::string children;
  for (int each = 0; each < 1000; ++each) {
    parents += fmt::format("p{} ", each);
    children += fmt::format("c{} ", each);
  }
  const dag::plan made = load(jobs(parents + children) + "PARENT " + parents + "CHILD " + children).made;
  BOOST_TEST(encode(made).size() < 100'000U);
}

BOOST_AUTO_TEST_CASE(files_that_nest_without_end_are_refused) {
  write("d0", "");
  for (std::size_t depth = 1; depth <= dag::max_file_depth; ++depth)
    write(fmt::format("d{}", depth), fmt::format("INCLUDE d{}\n", depth - 1));
  BOOST_TEST(refusal("INCLUDE d32\n") == "d2, line 1: includes and splices nest more than 32 deep");
}

BOOST_AUTO_TEST_CASE(a_node_named_like_all_nodes_is_one_node) {
  const dag::plan made = load(jobs("all-nodes B") + "RETRY all-nodes 3\nPRIORITY All_Nodes 1\n").made;
  BOOST_TEST(made.nodes[0].retries == 3);
  BOOST_TEST(made.nodes[1].retries == 0);
  BOOST_TEST(made.nodes[1].priority == 1);
}

classad::ad first_job_of(const dag::expand_order& order) {
  return decode<dag::node_jobs>(dag::clerk().run(encode(dag::errand{.expand = order}))).cluster_ad;
}

BOOST_AUTO_TEST_CASE(a_nodes_job_gets_the_sites_attributes_in_each_spelling) {
  const auto site = config::settings::from_text("SUBMIT_ATTRS = A, +B, MY.C\nA = 1\nB = 2\nC = 3");
  const classad::ad job = first_job_of({.knobs = dag::knob_text(site), .folder = path(), .source = {"s"}});
  BOOST_TEST(evaluate(classad::parse_expr("strcat(A, B, C)"), job).text() == "123");
}

BOOST_AUTO_TEST_CASE(an_appended_variable_may_end_in_a_backslash) {
  const classad::ad job =
      first_job_of({.folder = path(),
                    .source = {"s"},
                    .variables = {{"description", "a\\", true}, {"priority", "4", true}}});
  BOOST_TEST(job.string("JobDescription").value() == "a\\");
  BOOST_TEST(job.integer("JobPrio").value() == 4);
}

BOOST_AUTO_TEST_CASE(subdags_that_nest_without_end_are_refused) {
  write("w.dag", "SUBDAG EXTERNAL A w.dag\n");
  dag::expand_order order{
      .asked = asked, .folder = path(), .source = {"w.dag", std::nullopt, true}, .cluster = 1};
  order.asked.depth = 31;
  order.asked = dag::request_of(first_job_of(order));
  BOOST_CHECK_EXCEPTION(first_job_of(order), input_error, [](const input_error& fault) {
    return std::string_view(fault.what()) == "SUBDAGs nest more than 32 deep";
  });
}

BOOST_AUTO_TEST_SUITE_END()
