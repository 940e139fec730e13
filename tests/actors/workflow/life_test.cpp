#include "runtime/submit/arguments.hpp"
#include "tests/actors/workflow/workflow_folder.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_FIXTURE_TEST_SUITE(life, workflow_folder)

/// The kit knows the scripts of workflow 1 as its procs.
job_id script_id(int node, dag::script_kind kind) {
  return {1, 1 + 3 * node + static_cast<int>(kind)};
}

BOOST_AUTO_TEST_CASE(a_diamond_runs_in_order_with_no_wait_and_leaves_nothing_behind) {
  pool site("NUM_CPUS = 1");
  site.settle();
  const auto began = site.now();
  site.host.scripts[{4, 0}] = {{.exit_code = 3}};
  site.submit(describe(jobs("A B C D") + "PARENT A CHILD B C\nPARENT B C CHILD D\n"
                                         "SCRIPT PRE A x pre $NODE\nSCRIPT POST C x post $RETURN $JOBID\n"));
  site.settle();
  BOOST_TEST(site.states() == "");
  BOOST_TEST((site.now() - began) / 1ms == 0);
  BOOST_TEST(started(site) == "pre:A A B C post:3:4.0 D");
  BOOST_TEST(number(site.job("1.0"), "ExitCode") == 0);
  BOOST_TEST(number(site.job("1.0"), "DAG_NodesDone") == 4);
  BOOST_TEST(site.feed("1.0") == "submitted started terminated");
  BOOST_TEST(text(site.job("5.0"), "DAGParentNodeNames") == "B,C");
  BOOST_TEST(text(site.job("5.0"), "JobBatchName") == "w.dag+1");
  BOOST_TEST(node_states(site, 1) == "done done done done");
  BOOST_TEST(read("w.dag.dagman.out").ends_with("EXITING WITH STATUS 0\n"));
  BOOST_TEST(!exists("w.dag.rescue001"));
  BOOST_TEST(is_at_rest(site));
  BOOST_TEST(site.actors_named("workflow/") == 0U);
  BOOST_TEST(!has_journal(site));
}

BOOST_AUTO_TEST_CASE(a_submit_file_is_read_when_its_node_is_due_in_the_workflows_surroundings) {
  pool site("SUBMIT_ATTRS = Site\nSite = \"here\"");
  site.host.usual.runs_for = 1min;
  write("in/a.in", "");
  write("in/late", "");
  write("in/more", "+More = 1\n");
  site.submit(
      describe("JOB A s\nJOB B late DIR in\nPARENT A CHILD B\nVARS B v=\"$(JOB)-$(Cluster)\"\nPRIORITY B 4\n",
               {.environment = {"COLOUR=a \"$b'", "PATH=/usr/bin:/bin"}}));
  site.pass(1s);
  write("in/late",
        "executable = /bin/true\ninclude : more\ninclude command : echo +Ran = 2\ngetenv = COLOUR\n"
        "arguments = $(v) $(file)\nqueue file matching *.in\n");
  site.drain();
  const classad::ad job = site.job("3.0");
  BOOST_TEST(text(job, "Args") == "B-3 a.in");
  BOOST_TEST(submit::environment_of(job) == std::vector<std::string>{"COLOUR=a \"$b'"});
  BOOST_TEST(text(job, "Iwd") == (path() / "in").native());
  BOOST_TEST(text(job, "Site") == "here");
  BOOST_TEST(number(job, "More") + number(job, "Ran") + number(job, "JobPrio") == 7);
}

BOOST_AUTO_TEST_CASE(a_node_that_cannot_be_submitted_fails_with_the_cause) {
  pool site;
  write("bad", "executable = /bin/true\nrequest_cpus = (\nqueue\n");
  site.submit(describe(jobs("A C") + "JOB B bad\nPARENT B CHILD C\n"));
  site.drain();
  BOOST_TEST(node_states(site, 1) == "done futile failed");
  BOOST_TEST(number(site.job("1.0"), "ExitCode") == 1);
  BOOST_TEST(mentions(read("w.dag.dagman.out"), "ERROR: Node B has failed: bad, line 2"));
  BOOST_TEST(read("w.dag.rescue001").ends_with("B,<ENDLIST>\n\nDONE A\n"));
}

BOOST_AUTO_TEST_CASE(a_file_that_went_bad_after_its_submission_ends_the_workflow_with_the_cause) {
  pool site;
  site.submit(describe("JOB A s\nPARENT A CHILD A\n"));
  site.drain();
  BOOST_TEST(number(site.job("1.0"), "ExitCode") == 1);
  BOOST_TEST(text(site.job("1.0"), "DAG_Error") == "w.dag, line 2: this closes a cycle: A -> A");
}

BOOST_AUTO_TEST_CASE(throttles_hold_and_can_be_edited) {
  pool site("NUM_CPUS = 1");
  site.host.usual.runs_for = 1h;
  site.submit(describe(jobs("A B C D E F"), {.max_jobs = 2}));
  site.pass(1s);
  BOOST_TEST(node_states(site, 1) == "running queued ready ready ready ready");
  site.edit("1", "DAGMan_MaxIdle", "3");
  site.edit("1", "DAGMan_MaxJobs", "0");
  site.pass(1s);
  BOOST_TEST(node_states(site, 1) == "running queued queued queued ready ready");
  BOOST_TEST(number(site.job("1.0"), "DAG_JobsIdle") == 3);
}

BOOST_AUTO_TEST_CASE(a_deferred_script_waits_without_taking_up_a_place) {
  pool site;
  site.host.scripts[script_id(0, dag::script_kind::pre)] = {{.exit_code = 4}};
  site.submit(describe(jobs("A B") + "SCRIPT DEFER 4 60 PRE ALL_NODES x pre $NODE\n", {.max_pre = 1}));
  site.pass(59s);
  BOOST_TEST(started(site) == "pre:A pre:B B");
  site.pass(2s);
  BOOST_TEST(started(site) == "pre:A pre:B B pre:A A");
}

BOOST_AUTO_TEST_CASE(a_hold_takes_the_whole_and_a_release_only_what_it_took) {
  pool site;
  site.host.usual.runs_for = 1h;
  write("inner.dag", jobs("I"));
  site.submit(
      describe(jobs("A B P") +
               "SUBDAG EXTERNAL S inner.dag\nSCRIPT PRE P x pre\nSCRIPT HOLD ALL_NODES x held $NODE\n"));
  site.pass(1s);
  site.hold("3");
  site.pass(1s);
  BOOST_TEST(site.states() == "RRHRR");
  site.hold("1");
  site.pass(2h);
  BOOST_TEST(site.states() == "HHHHH");
  BOOST_TEST(site.host.running() == 0U);
  site.cut_power();
  site.pass(1min);
  site.release("1");
  site.pass(1s);
  BOOST_TEST(node_states(site, 1) == "running held pre running");
  site.release("3");
  site.drain();
  BOOST_TEST(number(site.job("1.0"), "ExitCode") == 0);
  BOOST_TEST(nodes_in_history(site) == "A B I P S");
  BOOST_TEST(mentions(started(site), "held:B"));
  BOOST_TEST(!mentions(started(site), "held:A"));
}

BOOST_AUTO_TEST_CASE(a_removal_takes_the_whole_runs_the_final_node_and_leaves_rescue_files) {
  for (const bool held_first : {false, true}) {
    pool site;
    site.host.usual.runs_for = 1h;
    write("inner.dag", jobs("I"));
    write("final", "executable = /bin/false\narguments = $(DAG_STATUS)\nqueue\n");
    site.submit(describe(
        "JOB N s NOOP\n" + jobs("A B") + "SUBDAG EXTERNAL S inner.dag\nFINAL F final\nPARENT A CHILD B\n",
        {.force = true}));
    site.pass(1s);
    if (held_first) site.hold("1");
    site.remove("1");
    site.pass(1min);
    BOOST_TEST(site.states() == "XR");
    site.drain();
    BOOST_TEST(started(site) == "A I F");
    BOOST_TEST(text(site.job("5.0"), "Args") == "4");
    BOOST_TEST(number(site.job("1.0"), "JobStatus") == 3);
    BOOST_TEST(read("w.dag.rescue001").ends_with("\nDONE N\n"));
    BOOST_TEST(exists("inner.dag.rescue001"));
    BOOST_TEST(exists("inner.dag.rescue001.old") == held_first);
    BOOST_TEST(!has_journal(site));
  }
}

BOOST_AUTO_TEST_CASE(a_forced_removal_ends_the_final_node_too) {
  pool site;
  site.host.usual.runs_for = 1h;
  site.submit(describe(jobs("A") + "FINAL F s\n"));
  site.pass(1s);
  site.remove("1");
  site.pass(1min);
  site.act(actors::job_action::force_remove, "1");
  site.pass(1min);
  BOOST_TEST(site.states() == "");
  BOOST_TEST(!has_journal(site));
}

BOOST_AUTO_TEST_CASE(an_abort_stops_what_runs_and_gives_its_code) {
  pool site;
  site.host.usual.runs_for = 1h;
  site.host.scripts[{2, 0}] = {{.runs_for = 1s, .exit_code = 7}};
  site.submit(describe(jobs("A B C") + "SCRIPT PRE C x pre\nABORT-DAG-ON A 7\n"));
  site.pass(1min);
  BOOST_TEST(site.states() == "");
  BOOST_TEST(site.host.running() == 0U);
  BOOST_TEST(number(site.job("1.0"), "ExitCode") == 7);
  BOOST_TEST(number(site.job("1.0"), "DAG_Status") == 3);
}

BOOST_AUTO_TEST_CASE(a_rescue_file_that_cannot_be_written_holds_the_workflow) {
  pool site;
  site.host.usual = {.runs_for = 1min, .exit_code = 1};
  site.submit(describe(jobs("A")));
  site.pass(1s);
  std::filesystem::create_directory(path() / "w.dag.rescue001");
  site.pass(2min);
  BOOST_TEST(text(site.job("1.0"), "HoldReason").starts_with("Cannot write the rescue file"));
  std::filesystem::remove(path() / "w.dag.rescue001");
  site.release("1");
  site.drain();
  BOOST_TEST(started(site) == "A");
  BOOST_TEST(exists("w.dag.rescue001"));
}

BOOST_AUTO_TEST_CASE(another_users_job_cannot_pass_for_a_node) {
  pool site;
  site.host.scripts[{2, 0}] = {{.runs_for = 1h}};
  site.submit(describe(jobs("A B"), {.max_jobs = 1}));
  site.pass(1s);
  site.user = {"bob"};
  site.submit("+DAGManJobId = 1\n+DAGNodeIndex = 1\nqueue");
  site.pass(1s);
  BOOST_TEST(node_states(site, 1) == "running ready");
}

BOOST_AUTO_TEST_CASE(status_and_dot_files_follow_the_workflow) {
  pool site;
  site.host.usual.runs_for = 1min;
  site.submit(describe(jobs("A B") + "PARENT A CHILD B\nNODE_STATUS_FILE status 30\nDOT dot UPDATE\n"));
  site.pass(100s);
  BOOST_TEST(mentions(read("status"), "NodesDone = 1;"));
  BOOST_TEST(mentions(read("dot"), "B (R)"));
  site.drain();
  BOOST_TEST(mentions(read("status"), "DagStatus = 5;"));
  BOOST_TEST(mentions(read("dot"), "\"A\" -> \"B\";"));
}

BOOST_AUTO_TEST_SUITE_END()
