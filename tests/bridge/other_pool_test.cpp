#include <csignal>

#include "tests/system/checks.hpp"

using namespace troupe;
using namespace troupe::testing;

namespace {

/// A personal pool that sends its jobs to a configured one, over TLS.
struct two_pools {
  void log_in() const { here.output("troupe login --bridge " + url, there.output("troupe token --login")); }
  std::string submit(const std::string& description, std::string_view script) {
    return here.submit(fmt::format("universe = grid\ngrid_resource = troupe {}\n{}", url, description),
                       script);
  }
  bool nothing_is_left_there() const {
    return there.output("condor_q -af ProcId").empty() &&
           there.request({.path = "/v1/spools"}).body.find("\"bytes\"") == std::string::npos;
  }

  pool there;
  pool here{
      {.knobs = "START = false\nGRIDMANAGER_JOB_PROBE_INTERVAL = 1\nGRIDMANAGER_RESOURCE_PROBE_INTERVAL = 1\n"
                "BRIDGE_VANISH_TIMEOUT = 0",
       .personal = true}};
  std::string url =
      "https://127.0.0.1:" + std::string(trim(read_file(there.local_dir() / "identity/gateway.port")));
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(in_another_pool, two_pools)

BOOST_AUTO_TEST_CASE(a_job_takes_its_files_there_and_brings_its_results_back) {
  const std::string job = submit(
      "arguments = \"'a b;c'\"\nenvironment = A=1\ninput = /etc/passwd\noutput = out\nlog = "
      "log\nrequest_cpus = 2\n"
      "transfer_output_remaps = \"made = kept\"",
      "echo \"$1 $A $OMP_NUM_THREADS\"; head -c 4 > made; exit 3");
  BOOST_TEST(holds(here.await_end(job).reason, "troupe login --bridge " + url));
  log_in();
  here.output("condor_release " + job);
  BOOST_TEST(here.await_end(job).exit_code.value_or(-1) == 3);
  BOOST_TEST(here.read("out") + here.read("kept") == "a b;c 1 2\nroot");
  here.output("condor_wait log");
  BOOST_TEST(logged_events(here, "log").at(job) == "0 12 13 1 5");
  BOOST_TEST(there.output("condor_history -af JobStatus ExitCode") == "4 3\n");
  BOOST_TEST(nothing_is_left_there());
}

BOOST_AUTO_TEST_CASE(each_job_runs_once_across_crashes_of_both_pools) {
  log_in();
  submit("arguments = $(Process)\noutput = out.$(Process)\nqueue 12", "echo $1");
  there.await("submitted");
  here.kill_family();
  there.kill_family();
  here.start_node();
  there.start_node();
  for (int ended = 0; ended < 12; ++ended) BOOST_TEST(here.await_end().exit_code.value_or(-1) == 0);
  BOOST_TEST(here.read("out.11") == "11\n");
  BOOST_TEST(split_list(there.output("condor_history -af ClusterId")).size() == 12U);
}

BOOST_AUTO_TEST_CASE(removal_reaches_there_and_trouble_there_holds_the_job_here) {
  log_in();
  const std::string removed = submit("", "exec sleep 300");
  here.await("started", removed);
  here.output("condor_rm " + removed);
  BOOST_TEST(here.await_end(removed).event == "removed");
  BOOST_TEST(holds(here.await_end(submit("transfer_output_files = none", "true")).reason, "none"));
  BOOST_TEST(here.await_end(submit("", "kill -9 $$")).signal.value_or(-1) == SIGKILL);

  const std::string job = submit("", "exec sleep 300");
  here.await("started", job);
  there.output("condor_rm -all -reason unwelcome");
  BOOST_TEST(holds(here.await_end(job).reason, "was removed: unwelcome"));
  BOOST_TEST(nothing_is_left_there());
}

BOOST_AUTO_TEST_SUITE_END()
