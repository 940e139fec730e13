#include <boost/test/unit_test.hpp>

#include "tests/system/checks.hpp"
#include "tests/system/pool.hpp"

namespace troupe::testing {

BOOST_AUTO_TEST_SUITE(run_command)

struct personal_pool {
  outcome run(const std::string& description, const std::string& flags = "") const {
    return here.run("troupe run - " + flags, description + '\n');
  }

  pool here{{.knobs = "PERIODIC_EXPR_INTERVAL = 1\nSTART = Project =!= \"banned\"", .personal = true}};
};

BOOST_FIXTURE_TEST_CASE(the_summary_names_each_cause, personal_pool) {
  here.write("job.sh", R"(#!/bin/sh
case $1 in
  1|2) printf 'reading\n\033[2Jno such column\n' >&2; exit 3 ;;
  3) kill -KILL $$ ;;
esac
)");
  const outcome ran = run(R"(executable = job.sh
    arguments = $(Process)
    error = logs/errors/$(Process).err
    hold = $(Process) == 4
    queue 5)");
  BOOST_TEST(ran.status == 1);
  BOOST_TEST(holds(ran.err, "Created the folders logs/, logs/errors/\n"));
  BOOST_TEST(holds(ran.out, "1 of 5 jobs succeeded"));
  BOOST_TEST(holds(ran.out, "logs/errors/*.err"));
  BOOST_TEST(holds(ran.out, "Failed 1.1-2: exit code 3\n  logs/errors/1.err ends with:\n    reading\n"));
  BOOST_TEST(holds(ran.out, "Failed 1.3: killed by signal 9"));
  BOOST_TEST(holds(ran.out, "Held 1.4: submitted on hold"));
  BOOST_TEST(holds(ran.out, "troupe release 1\n"));
  BOOST_TEST(!holds(ran.out + ran.err, "\x1b"));
  BOOST_TEST(here.run("troupe watch 1 | true; troupe watch 1.0").status == 0);
  BOOST_TEST(here.run("troupe watch").status == 1);
}

BOOST_FIXTURE_TEST_CASE(success_is_the_success_exit_code, personal_pool) {
  BOOST_TEST(run("executable = /bin/false\nqueue", "success_exit_code=1").status == 0);
  const outcome ran = run("executable = /bin/true\nsuccess_exit_code = 1\nmax_retries = 0\nqueue");
  BOOST_TEST(ran.status == 1);
  BOOST_TEST(holds(ran.out, "exit code 0, where success_exit_code is 1"));
}

BOOST_FIXTURE_TEST_CASE(a_refused_description_leaves_no_folder, personal_pool) {
  for (const std::string fault :
       {"transfer_input_files = absent", "request_cpus = 5", "universe = parallel"}) {
    BOOST_TEST(run("executable = /bin/true\noutput = a/b/out\nlog = a/log\n" + fault + "\nqueue").status ==
               1);
    BOOST_TEST(!here.exists("a"));
  }
}

const std::string for_a_cluster = R"(executable = /bin/true
  request_cpus = 32
  request_memory = 64 GB
  request_gpus = 1
  requirements = HasCVMFS && Memory > 1
  queue 20)";

BOOST_FIXTURE_TEST_CASE(nothing_is_queued_if_nothing_can_run, personal_pool) {
  const outcome ran = run(for_a_cluster);
  BOOST_TEST(ran.status == 1);
  BOOST_TEST(holds(ran.err, "request_memory is 64 GB, but this machine has 4 GB"));
  BOOST_TEST(holds(ran.err, "troupe run --fit -"));
  BOOST_TEST(here.output("troupe q -af ClusterId").empty());
}

BOOST_FIXTURE_TEST_CASE(fit_lists_each_change_once, personal_pool) {
  const outcome ran = run(for_a_cluster, "--fit");
  BOOST_TEST(ran.status == 0);
  BOOST_TEST(holds(ran.err,
                   "--fit changed 20 jobs:\n  lowered request_cpus from 32 to 4\n"
                   "  lowered request_memory from 64 GB to 4 GB\n  dropped request_gpus = 1\n"
                   "  set aside the requirement HasCVMFS\n"));
  BOOST_TEST(here.attribute("1.19", "RequestCpus") == "4");
}

BOOST_FIXTURE_TEST_CASE(fit_hides_no_refusal, personal_pool) {
  const outcome container = run("+SingularityImage = \"/x.sif\"\n" + for_a_cluster, "--fit");
  BOOST_TEST(container.status == 1);
  BOOST_TEST(holds(container.err, "needs a container"));
  const outcome banned = run("+Project = \"banned\"\n" + for_a_cluster, "--fit");
  BOOST_TEST(banned.status == 1);
  BOOST_TEST(holds(banned.err, "the START of this machine requires Project =!= \"banned\""));
}

BOOST_FIXTURE_TEST_CASE(jobs_that_cannot_run_are_not_waited_for, personal_pool) {
  const outcome ran = run("executable = /bin/true\nqueue request_cpus in 1 9 2");
  BOOST_TEST(ran.status == 1);
  BOOST_TEST(holds(ran.err, "No machine fits 1.1:\n  request_cpus is 9, but this machine has 4"));
  BOOST_TEST(holds(ran.out, "2 of 3 jobs succeeded"));
  BOOST_TEST(holds(ran.out, "No machine fits 1.1"));
}

BOOST_FIXTURE_TEST_CASE(a_hold_is_waited_out_only_if_it_will_end, personal_pool) {
  const std::string held =
      "executable = /bin/true\nhold = true\n+Wait = 3600\nperiodic_release = time() > QDate + Wait";
  child_process waiting(here.command("exec troupe run - 2>&1", held + "\nqueue\n"));
  waiting.await_output("Waiting for periodic_release");
  here.output("troupe qedit 1 Wait 0");
  BOOST_TEST(waiting.finish().status == 0);
  BOOST_TEST(run(held + " && NumJobStarts > 0\nqueue").status == 1);
}

BOOST_FIXTURE_TEST_CASE(a_workflow_is_left_when_held_jobs_fill_a_limit, personal_pool) {
  here.write("held.sub", "executable = /bin/true\nhold = true\nperiodic_release = NumJobStarts > 0\nqueue\n");
  here.write("jobs.conf", "DAGMAN_MAX_JOBS_SUBMITTED = 1\n");
  here.write("idle.conf", "DAGMAN_MAX_JOBS_IDLE = 1\n");
  for (const auto& [file, limit] : {std::pair{"jobs.dag", "CONFIG jobs.conf"},
                                    {"idle.dag", "CONFIG idle.conf"},
                                    {"category.dag", "CATEGORY ALL_NODES c\nMAXJOBS c 1"}}) {
    here.write(file, fmt::format("JOB A held.sub\nJOB B held.sub\n{}\n", limit));
    const outcome ran = here.run(fmt::format("troupe run {}", file));
    BOOST_TEST(ran.status == 1);
    BOOST_TEST(holds(ran.out, " of node A is held"));
    BOOST_TEST(!holds(ran.out, "node B"));
  }
}

BOOST_FIXTURE_TEST_CASE(a_workflow_waits_for_a_hold_that_will_end, personal_pool) {
  here.write("timed.sub",
             "executable = /bin/true\nhold = true\nperiodic_release = time() > QDate + 1\nqueue\n");
  here.write("held.sub", "executable = /bin/true\nhold = true\nqueue\n");
  here.write("w.dag", "JOB A timed.sub\nJOB B held.sub\n");
  const outcome ran = here.run("troupe run w.dag");
  BOOST_TEST(holds(ran.out, "Job 3.0 of node B is held"));
  BOOST_TEST(here.attribute("2.0", "ExitCode") == "0");
}

BOOST_FIXTURE_TEST_CASE(a_workflow_is_left_when_its_jobs_fit_no_machine, personal_pool) {
  here.write("job.sub", "executable = /bin/true\nqueue\n");
  here.write("w.dag", "JOB A job.sub\nJOB B job.sub\nVARS B request_cpus=\"9\"\nPARENT A CHILD B\n");
  const outcome ran = here.run("troupe run w.dag");
  BOOST_TEST(ran.status == 1);
  BOOST_TEST(holds(ran.out, "No machine fits 3.0:\n  request_cpus is 9, but this machine has 4\n"));
}

BOOST_AUTO_TEST_CASE(a_workflow_is_followed_across_a_crash_until_a_machine_fits) {
  pool here;
  here.write("big.sub", "executable = /bin/true\nrequest_cpus = 9\nqueue\n");
  here.write("w.dag", "JOB A big.sub\n");
  child_process running = here.start("troupe run w.dag 2>&1");
  running.await_output("request_cpus is 9");
  here.kill_family();
  running.await_output("The node has gone away");
  here.start_node();
  here.output("troupe qedit 2 RequestCpus 1");
  BOOST_TEST(running.finish().status == 0);
}

BOOST_AUTO_TEST_CASE(a_configured_pool_may_still_grow) {
  pool here;
  here.write("big.sub", "executable = /bin/true\nrequest_cpus = 9\nqueue\n");
  child_process running = here.start("troupe run big.sub 2>&1");
  BOOST_TEST(holds(running.await_output("Waiting, since other machines may join"), "request_cpus is 9"));
  here.output("troupe qedit 1 RequestCpus 1 RequestMemory 9000");
  running.await_output("request_memory is 8.79 GB");
  here.output("troupe qedit 1 RequestMemory 90");
  BOOST_TEST(running.finish().status == 0);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::testing
