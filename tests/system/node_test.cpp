// How a node starts, stops and dies, and whose jobs it runs.
#include <fmt/format.h>

#include "tests/system/checks.hpp"
#include "tests/system/privileges.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(node)

constexpr std::string_view with_a_runaway_child =
    "setsid sh -c 'trap \"\" TERM HUP; echo $$ > $HOME/said; exec sleep 600' & read line < $HOME/told";

BOOST_AUTO_TEST_CASE(a_child_in_its_own_session_ends_with_the_job) {
  pool site;
  intercom line(site);
  const std::string job = site.submit("getenv = HOME", with_a_runaway_child);
  const process_handle runaway = line.said_process();
  line.told.write_line("");
  site.await("terminated", job);
  BOOST_TEST(runaway.ended());
}

BOOST_AUTO_TEST_CASE(a_child_in_its_own_session_ends_with_a_killed_node) {
  pool site;
  intercom line(site);
  const std::string job = site.submit("getenv = HOME", with_a_runaway_child);
  const process_handle runaway = line.said_process();
  site.kill_node();
  runaway.await_end();

  site.start_node();
  line.said_process();
  line.told.write_line("");
  BOOST_TEST(site.await_end(job).exit_code.value_or(-1) == 0);
}

BOOST_AUTO_TEST_CASE(kills_amid_short_jobs_lose_and_repeat_no_event) {
  constexpr std::size_t jobs = 400;
  pool site;
  site.submit(fmt::format("log = log\noutput = out$(Process)\narguments = $(Process)\n"
                          "should_transfer_files = YES\nqueue {}",
                          jobs),
              "echo $1");
  for (const bool whole_family : {false, true, false}) {
    for (int ended = 0; ended < 60; ++ended) site.await("terminated");
    whole_family ? site.kill_family() : site.kill_node();
    site.start_node();
  }
  site.output("condor_wait log");
  site.stop_node();
  site.start_node();

  const auto logged = logged_events(site, "log");
  BOOST_TEST(logged.size() == jobs);
  for (const auto& [job, codes] : logged) {
    BOOST_TEST_CONTEXT(job << " has " << codes) {
      std::map<std::string, int> count;
      for (const std::string& code : split_list(codes)) ++count[code];
      BOOST_TEST((count["0"] == 1 && count["5"] == 1 && codes.ends_with("1 5")));
      BOOST_TEST(count["1"] == count["4"] + 1);
      BOOST_TEST(site.attribute(job, "NumJobStarts") == std::to_string(count["1"]));
      BOOST_TEST(site.read("out" + job.substr(2)) == job.substr(2) + "\n");
    }
  }
  BOOST_TEST(site.output("condor_q -af ProcId; condor_history -af ProcId | wc -l") ==
             fmt::format("{}\n", jobs));
  BOOST_TEST(site.submit("executable = /bin/true") == "2.0");
}

BOOST_AUTO_TEST_CASE(a_clean_stop_evicts_jobs_and_keeps_the_queue) {
  pool site;
  intercom line(site);
  run_job(site, "executable = /bin/true");
  site.submit("executable = /bin/true\nhold = true\npriority = 3");
  const std::string job = site.submit("getenv = HOME\nlog = log", report_and_wait);
  const process_handle process = line.said_process();
  site.await("started", job);
  BOOST_TEST(refused(site.run("condor_master -f"), "already running"));

  const outcome stopped = site.stop_node();
  BOOST_TEST(stopped.status == 0);
  BOOST_TEST(stopped.err == "");
  BOOST_TEST(process.ended());
  BOOST_TEST(logged_events(site, "log")[job] == "0 1 4");
  BOOST_TEST(refused(site.run("condor_q"), site.socket().native()));

  site.start_node();
  line.told.write_line("");
  site.await("terminated", job);
  BOOST_TEST(site.output("condor_q -af:j JobStatus JobPrio; condor_history -af:j ExitCode") ==
             "2.0 5 3\n3.0 0\n1.0 0\n");
}

BOOST_AUTO_TEST_CASE(ids_wrap_past_living_jobs_and_history_keeps_namesakes_apart) {
  pool site({.knobs = "SCHEDD_CLUSTER_MAXIMUM_VALUE = 3"});
  BOOST_TEST(site.submit("executable = /bin/true\nhold = true") == "1.0");
  for (const std::string turn : {"1", "2", "3", "4"})
    run_job(site, "executable = /bin/true\n+Turn = " + turn);
  BOOST_TEST(site.output("condor_history -forwards -af ClusterId Turn") == "2 1\n3 2\n2 3\n3 4\n");
}

BOOST_AUTO_TEST_CASE(a_damaged_store_is_refused_and_left_as_it_is) {
  pool site;
  for (int cluster = 0; cluster < 3; ++cluster) site.submit("executable = /bin/true\nhold = true");
  site.kill_node();
  const std::string log(trim(site.output("ls $(condor_config_val SPOOL)/store/*.log | tail -n 1")));
  site.output(fmt::format("cp {0} intact && truncate -s 1000 {0}", log));
  const outcome start = site.run("condor_master -f");
  BOOST_TEST(refused(start, log));
  BOOST_TEST(holds(start.err, "backup"));

  site.output("cp intact " + log);
  site.start_node();
  BOOST_TEST(site.output("condor_q -af ClusterId") == "1\n2\n3\n");
}

BOOST_AUTO_TEST_CASE(a_spool_of_htcondors_is_refused_untouched) {
  pool site;
  site.stop_node();
  site.write("theirs/job_queue.log", "107 1 CreationTimestamp 1700000000\n");
  BOOST_TEST(refused(site.run("_CONDOR_SPOOL=$PWD/theirs condor_master -f"), "HTCondor"));
  BOOST_TEST(site.output("ls -A theirs") == "job_queue.log\n");
}

BOOST_AUTO_TEST_CASE(racing_commands_start_one_personal_pool) {
  pool site({.personal = true});
  site.output("condor_version && troupe stop");
  BOOST_TEST(!site.answers());
  site.write("job.sub", "executable = /bin/true\nqueue\n");
  BOOST_TEST(site.output("for i in 1 2 3 4 5 6; do condor_submit -terse job.sub 2>&1 & done | sort") ==
             "1.0 - 1.0\n2.0 - 2.0\n3.0 - 3.0\n4.0 - 4.0\n5.0 - 5.0\n6.0 - 6.0\n");
  for (int job = 0; job < 6; ++job) site.await("terminated");
  BOOST_TEST(site.output("stat -c %a $XDG_STATE_HOME/troupe") == "700\n");

  site.kill_node();
  BOOST_TEST(site.output("condor_history -af ExitCode") == "0\n0\n0\n0\n0\n0\n");
}

BOOST_AUTO_TEST_CASE(a_personal_pool_ends_when_idle_and_comes_back) {
  pool site({.knobs = "PERSONAL_POOL_IDLE_TIMEOUT = 1", .personal = true});
  intercom line(site);
  site.submit("getenv = HOME", report_and_wait);
  const process_handle first = site.node();
  line.told.write_line("");
  first.await_end();
  BOOST_TEST(site.output("condor_history -af ExitCode") == "0\n");
}

BOOST_AUTO_TEST_CASE(a_node_with_root_acts_as_each_owner,
                     *boost::unit_test::precondition(may_switch_accounts)) {
  pool site({.with_root = true});
  const std::string job =
      run_job(site, "should_transfer_files = YES\noutput = seen\nlog = log", "id -un; id -G");
  BOOST_TEST(site.read("seen") == fmt::format("{}\n{}\n", site.user().name, site.user().gid));
  BOOST_TEST(site.output("stat -c %U seen log | uniq") == site.user().name + "\n");
  BOOST_TEST(site.attribute(job, "Owner") == site.user().name);

  const auto run_as = [&](const std::string& name, const std::string& line, const std::string& input = "") {
    invocation call = site.command(line, input);
    call.user = account::named(name);
    return child_process(call).finish();
  };
  BOOST_TEST(refused(run_as("root", "condor_submit", "executable = /bin/true\nqueue\n"), "as root"));
  BOOST_TEST(refused(run_as("nobody", "condor_submit", "executable = /bin/true\nlog = log\nqueue\n"),
                     "Permission denied"));
  const std::string held = site.submit("executable = /bin/true\nhold = true");
  BOOST_TEST(refused(run_as("nobody", "condor_rm " + held), "Permission denied"));
  BOOST_TEST(!holds(run_as("nobody", "condor_q").out, held));
  BOOST_TEST(holds(run_as("nobody", "condor_q -all").out, held));
  BOOST_TEST(run_as("root", "condor_rm " + held).status == 0);
}

BOOST_AUTO_TEST_SUITE_END()
