#include <unistd.h>

#include "tests/system/checks.hpp"

namespace troupe::testing {

BOOST_AUTO_TEST_SUITE(workflows)

/// step.sub notes its node in `order`, and fails while a file break.NODE exists.
struct workflow_pool : pool {
  explicit workflow_pool(const pool_options& options = {}) : pool(options) {
    write("step.sh", "#!/bin/sh\necho \"$*\" >> \"$HOME/order\"\n[ ! -e \"$HOME/break.$1\" ]\n");
    write("step.sub", "executable = step.sh\narguments = $(JOB)\ngetenv = HOME\nqueue\n");
    write("wait.sh", "#!/bin/sh\n" + std::string(report_and_wait));
  }
};

BOOST_AUTO_TEST_CASE(the_example_runs_on_a_personal_pool) {
  pool here({.personal = true});
  here.copy_in(TROUPE_EXAMPLES "/dag");
  const outcome ran = here.run("troupe run primes.dag");
  BOOST_TEST(ran.status == 0, ran.out << ran.err);
  BOOST_TEST(!holds(ran.err, "WARNING"));
  BOOST_TEST(holds(ran.out, "5 of 5 nodes done"));
  BOOST_TEST(here.read("results/total") == "9592 primes\n");
  here.stop_node();
}

BOOST_FIXTURE_TEST_CASE(a_bad_file_is_refused_before_anything_is_queued, workflow_pool) {
  write("w.dag", "JOB A step.sub\nJOB B gone.sub\nPARENT A CHILD B\n");
  BOOST_TEST(refused(run("condor_submit_dag w.dag"), "w.dag, line 2: cannot read the submit file"));
  BOOST_TEST(refused(run("troupe run gone.dag"), "gone.dag"));
  BOOST_TEST(refused(run("condor_submit_dag -DoRecovery w.dag"), "dorecovery"));
  BOOST_TEST(output("condor_q -af ClusterId; condor_history -af ClusterId") == "");
}

BOOST_FIXTURE_TEST_CASE(run_says_what_failed_and_goes_on_from_the_rescue_file, workflow_pool) {
  write("my $w.dag", "JOB A step.sub\nJOB B step.sub\nJOB C step.sub\nPARENT A CHILD B\nPARENT B CHILD C\n");
  write("break.B", "");
  const outcome failed = run("troupe run 'my $w.dag'");
  BOOST_TEST(failed.status == 1);
  BOOST_TEST(holds(failed.out, "  B: its job in cluster 3 exited with 1\n"));
  BOOST_TEST(holds(failed.out, "go on from my $w.dag.rescue001"));
  BOOST_TEST(holds(output("rm break.B; troupe run 'my $w.dag'"), "3 of 3 nodes done"));
  BOOST_TEST(read("order") == "A\nB\nB\nC\n");

  output("condor_submit_dag -Force -no_submit 'my $w.dag' && condor_submit 'my $w.dag.condor.sub'");
  BOOST_TEST(await_end("7.0").exit_code.value_or(-1) == 0);
  BOOST_TEST(read("order") == "A\nB\nB\nC\nA\nB\nC\n");
  BOOST_TEST(exists("my $w.dag.rescue001.old"));
}

BOOST_FIXTURE_TEST_CASE(run_leaves_a_workflow_whose_jobs_are_all_held, workflow_pool) {
  write("w.dag", "JOB A step.sub\nVARS A hold=\"true\"\n");
  const outcome ran = run("troupe run w.dag");
  BOOST_TEST(ran.status == 1);
  BOOST_TEST(holds(ran.out, "Job 2.0 of node A is held"));
}

BOOST_FIXTURE_TEST_CASE(run_finds_the_held_jobs_of_a_subdag, workflow_pool) {
  write("innermost.dag", "JOB H step.sub\nVARS H hold=\"true\"\n");
  write("inner.dag", "SUBDAG EXTERNAL T innermost.dag\n");
  write("w.dag", "SUBDAG EXTERNAL S inner.dag\nJOB A step.sub\nJOB B step.sub\nPARENT A CHILD B\n");
  const outcome ran = run("troupe run w.dag");
  BOOST_TEST(ran.status == 1);
  BOOST_TEST(holds(ran.out, " of node H is held"));
  BOOST_TEST(read("order") == "A\nB\n");
}

BOOST_FIXTURE_TEST_CASE(the_queue_shows_nodes_below_their_workflow, workflow_pool) {
  write("inner.dag", "JOB I step.sub\nVARS I requirements=\"false\"\n");
  write("w.dag", "JOB A step.sub\nSUBDAG EXTERNAL S inner.dag\nPARENT A CHILD S\n");
  BOOST_TEST(holds(output("condor_submit_dag -MaxJobs 5 -batch-name Mine w.dag"),
                   "1 job(s) submitted to cluster 1.\n"));
  await("submitted", "4.0");
  submit("executable = step.sh\nhold = true");
  const std::string shown = output("condor_q -dag 1");
  BOOST_TEST(holds(shown, "condor_dagman w.dag\n   3.0    |-S "));
  BOOST_TEST(holds(shown, "condor_dagman inner.dag\n   4.0     |-I "));
  BOOST_TEST(holds(shown, "Total for query: 3 jobs"));
  BOOST_TEST(attribute("4.0", "JobBatchName") == "Mine");
  BOOST_TEST(refused(run("condor_submit_dag ./w.dag"), "is in the queue already, as job 1.0"));
  BOOST_TEST(holds(request({"GET", "/v1/workflows/1"}).body,
                   R"({"name":"A","state":"done","cluster":2,"retries":0,"workflow":false,"error":""})"));
  BOOST_TEST(
      holds(request({"GET", "/v1/workflows/1"}).body, R"("dependencies":[{"parents":[0],"children":[1]}])"));
  BOOST_TEST(request({"GET", "/v1/workflows/5"}).status == 404);
  output("condor_rm 1");
  await("removed", "1.0");
  BOOST_TEST(output("condor_q -af ClusterId") == "5\n");
}

BOOST_FIXTURE_TEST_CASE(a_script_dies_with_a_killed_node_and_the_workflow_goes_on, workflow_pool) {
  intercom script(*this);
  write("w.dag", "JOB A step.sub\nJOB B step.sub\nPARENT A CHILD B\nSCRIPT POST A wait.sh\n");
  output("condor_submit_dag w.dag");
  const process_handle first = script.said_process();
  kill_node();
  start_node();
  script.said_process();
  BOOST_TEST(first.ended());
  script.told.write_line("go");
  BOOST_TEST(await_end("1.0").exit_code.value_or(-1) == 0);
  BOOST_TEST(read("order") == "A\nB\n");
}

BOOST_AUTO_TEST_CASE(scripts_and_files_are_the_owners_also_on_a_node_with_root) {
  workflow_pool site({.with_root = ::geteuid() == 0});
  site.write("pre.sh", "#!/bin/sh\nid -un\necho \"$COLOUR $SIZE\" >&2\ncp step.sub made.sub\n");
  site.write("w.dag",
             "JOB A made.sub\nSCRIPT DEBUG debug ALL PRE A pre.sh\nENV GET COLOUR\nENV SET SIZE=9\n");
  site.write("break.A", "");
  site.output("COLOUR=red condor_submit_dag w.dag");
  BOOST_TEST(site.await_end("1.0").exit_code.value_or(-1) == 1);
  const std::string user = site.user().name + '\n';
  BOOST_TEST(holds(site.read("debug"), '\n' + user + "red 9\n"));
  BOOST_TEST(site.output("stat -c %U made.sub debug w.dag.* | sort -u") == user);
  BOOST_TEST(site.exists("w.dag.rescue001"));
}

BOOST_AUTO_TEST_CASE(a_plan_of_many_megabytes_loads) {
  pool site;
  site.write("job.sub", "executable = /bin/true\nqueue\n");
  std::string text = "JOB real job.sub\n";
  for (int node = 0; node < 2000; ++node)
    text += fmt::format("JOB n{0} job.sub NOOP\nVARS n{0} long=\"{0}{1}\"\n", node, std::string(3000, 'x'));
  site.write("large.dag", text);
  site.output("condor_submit_dag large.dag");
  BOOST_TEST(site.await_end("1.0").exit_code.value_or(-1) == 0);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::testing
