#include "tests/system/checks.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(site_rules)

BOOST_AUTO_TEST_CASE(the_example_runs_as_written) {
  const pool here({.personal = true});
  here.output("mkdir examples");
  here.copy_in(TROUPE_EXAMPLES "/policy");
  here.output("rm -rf results && mkdir examples/policy && mv *.* examples/policy");
  const std::string page = here.read("examples/policy/README.md");
  const std::size_t start = page.find("```sh\n") + 6;
  const outcome ran = here.run("set -e\n" + page.substr(start, page.find("```", start) - start));
  BOOST_TEST(ran.status == 0, ran.err);
  BOOST_TEST(holds(ran.err, "A job may have 2048 MiB here, not 4096"));
  BOOST_TEST(holds(ran.out,
                   "mail -s [Troupe] Job 1.5 has exited with code 1 " + here.user().name + "@example.org\n"));
  BOOST_TEST(holds(ran.out, "Project = \"general\"\n"));
  BOOST_TEST(holds(ran.out, "AllowedJobDuration = 86400\n"));
}

BOOST_AUTO_TEST_CASE(rules_reach_the_command_and_the_running_job) {
  pool site({.knobs = R"knobs(
      JOB_TRANSFORM_NAMES = Env
      JOB_TRANSFORM_Env = SET Environment "SITE=$(SITE_NAME)"
      SITE_NAME = north
      SUBMIT_REQUIREMENT_NAMES = Batch
      SUBMIT_REQUIREMENT_Batch = JobBatchName isnt undefined
      SUBMIT_REQUIREMENT_Batch_REASON = "Please name the batch"
      SUBMIT_REQUIREMENT_Batch_IS_WARNING = true
      IMMUTABLE_JOB_ATTRS = Environment
      MAX_JOBS_PER_OWNER = 2)knobs"});
  const outcome queued =
      site.run("troupe submit",
               "executable = /usr/bin/printenv\narguments = SITE\noutput = out\nlog = log\nhold = true\n"
               "notification = always\nqueue");
  BOOST_TEST(queued.status == 0);
  BOOST_TEST(holds(queued.err, "Please name the batch"));
  BOOST_TEST(holds(queued.err, "notification has no effect: the server has no MAIL program"));
  BOOST_TEST(holds(site.read("log"), "with the following warning: Please name the batch\n...\n"));
  BOOST_TEST(refused(site.run("troupe qedit 1 Environment '\"SITE=south\"'"), "IMMUTABLE_JOB_ATTRS"));
  BOOST_TEST(refused(site.run("troupe submit", "executable = /bin/true\nqueue 2"),
                     "MAX_JOBS_PER_OWNER, which is 2"));
  site.output("troupe release 1");
  site.await("terminated", "1.0");
  BOOST_TEST(site.read("out") == "north\n");
}

BOOST_AUTO_TEST_CASE(spooled_jobs_are_screened_too) {
  pool site({.knobs = "JOB_TRANSFORM_NAMES = T\nJOB_TRANSFORM_T = EVALSET Size Size * 2\n"
                      "SUBMIT_REQUIREMENT_NAMES = Small\nSUBMIT_REQUIREMENT_Small = Size < 10"});
  BOOST_TEST(
      refused(site.run("troupe submit -spool", "executable = /bin/true\n+Size = 6\nqueue"), "Small not met"));
  site.output("troupe submit -spool", "executable = /bin/true\n+Size = 4\nqueue");
  BOOST_TEST(site.attribute(site.await("terminated").job, "Size") == "8");
}

BOOST_AUTO_TEST_CASE(a_faulty_rule_stops_the_start) {
  const pool here({.personal = true});
  here.write("bad.conf",
             "use ROLE : Personal\r\nLOCAL_DIR = $(CONFIG_ROOT)/state\r\nJOB_TRANSFORM_NAMES = A\r\n"
             "JOB_TRANSFORM_A @=end\r\n  SET B 1\r\n  TRANSFORM 3\r\n@end");
  const outcome started = here.run("TROUPE_CONFIG=$PWD/bad.conf timeout 30 troupe node");
  BOOST_TEST(refused(started, "bad.conf, line 4: JOB_TRANSFORM_A, in 'TRANSFORM 3': this is not supported"));
}

BOOST_AUTO_TEST_CASE(system_policy_and_durations_stop_real_processes) {
  pool site({.knobs = "PERIODIC_EXPR_INTERVAL = 1\nSYSTEM_PERIODIC_HOLD = "
                      "Unwanted\nSYSTEM_PERIODIC_HOLD_SUBCODE = 7"});
  intercom line(site);
  const std::string unwanted = site.submit("getenv = HOME", report_and_wait);
  const process_handle first = line.said_process();
  const std::string slow =
      site.submit("executable = /bin/sleep\narguments = 600\nallowed_execute_duration = 1");
  site.output("troupe qedit " + unwanted + " Unwanted true");
  BOOST_TEST(holds(site.await("held", unwanted).reason, "SYSTEM_PERIODIC_HOLD expression 'Unwanted'"));
  first.await_end();
  BOOST_TEST(site.output("troupe q " + unwanted + " -af HoldReasonCode HoldReasonSubCode") == "26 7\n");
  site.await("held", slow);
  BOOST_TEST(site.attribute(slow, "HoldReasonCode") == "47");
}

BOOST_AUTO_TEST_CASE(a_capped_cluster_explains_itself_and_goes_on_after_a_kill) {
  pool site;
  site.submit(
      "executable = /bin/true\nrequirements = MY.Ready =?= true\nmax_materialize = 2\nmax_idle = 9\nqueue "
      "5");
  site.kill_node();
  site.start_node();
  BOOST_TEST(site.output("troupe q -af AwaitsTurn") == "undefined\nundefined\ntrue\ntrue\ntrue\n");
  BOOST_TEST(holds(site.output("troupe why 1.4"), "max_materialize lets cluster 1 have 2 active jobs"));
  site.output("troupe qedit 1 Ready true");
  for (int ended = 0; ended < 5; ++ended) BOOST_TEST(site.await("terminated").exit_code.value_or(-1) == 0);
}

BOOST_AUTO_TEST_SUITE_END()
