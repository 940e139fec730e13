#include "tests/actors/servers/two_servers.hpp"
#include "tests/actors/workflow/workflow_folder.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(numbers_of_jobs)

/// Runs until that many jobs have started and ended, and returns the most that ran together.
std::size_t most_running(pool& machine, std::size_t launches) {
  std::size_t most = 0;
  BOOST_TEST_REQUIRE(machine.run_until([&] {
    most = std::max(most, machine.host.running());
    return machine.host.launches.size() >= launches && machine.host.running() == 0;
  }));
  return most;
}

BOOST_AUTO_TEST_CASE(limits_count_submissions_that_are_under_way) {
  pool site("START = false\nMAX_JOBS_PER_OWNER = 3\nMAX_JOBS_SUBMITTED = 4");
  const auto refusal = [&](const char* file) { return refusal_of([&] { site.submit(file); }); };
  site.host.files_hang = true;
  const auto first = site.ask(actors::names::server, site.expand("queue 2"));
  BOOST_TEST(refusal("queue 2") ==
             "The queue holds 2 jobs of ada, and 2 more would pass MAX_JOBS_PER_OWNER, which is 3");
  site.host.files_hang = false;
  site.await_answer(first);
  BOOST_TEST(refusal("queue") == "");
  site.user = {"bob"};
  BOOST_TEST(mentions(refusal("queue 2"), "MAX_JOBS_SUBMITTED"));
  BOOST_TEST(refusal("queue") == "");
}

BOOST_FIXTURE_TEST_CASE(a_workflow_waits_for_room, workflow_folder) {
  pool site("MAX_JOBS_PER_OWNER = 3");
  site.host.usual.runs_for = 1min;
  site.submit(describe(jobs("A B C D E")));
  BOOST_TEST(most_running(site, 5) == 2U);
  site.drain();
  BOOST_TEST(number(site.job("1.0"), "ExitCode") == 0);
}

BOOST_AUTO_TEST_CASE(max_jobs_running_binds_all_users_together_and_across_a_crash) {
  pool site("MAX_JOBS_RUNNING = 3\nNUM_CPUS = 8");
  site.host.usual.runs_for = 10min;
  for (const char* user : {"ada", "bob", "eve"}) {
    site.user = {user};
    site.submit("queue 4");
  }
  site.pass(1min);
  site.crash(role::schedd);
  site.pass(1min);
  const std::size_t grants = site.sent<actors::claims_granted>();
  site.pass(5min);
  BOOST_TEST(site.sent<actors::claims_granted>() == grants);
  const auto began = site.now();
  BOOST_TEST(most_running(site, 12) == 3U);
  BOOST_TEST((site.now() - began) / 1min < 34);
}

BOOST_AUTO_TEST_CASE(max_materialize_lets_jobs_take_turns_in_order) {
  pool site;
  site.host.usual.runs_for = 10min;
  site.submit(
      "max_materialize = 1 + 1\nperiodic_remove = JobStatus == 1 && time() - EnteredCurrentStatus > "
      "300\nqueue 6");
  site.pass(1min);
  BOOST_TEST(site.states() == "RRIIII");
  BOOST_TEST(site.sent<actors::request_claim>() == 2U);
  BOOST_TEST(most_running(site, 6) == 2U);
  BOOST_TEST(launch_order(site) == "1.0 1.1 1.2 1.3 1.4 1.5");
}

BOOST_AUTO_TEST_CASE(the_cap_holds_through_a_crash_at_any_step) {
  for (int steps = 0; steps < 160; steps += 7) {
    pool site;
    site.host.usual.runs_for = 1s;
    site.submit("max_materialize = 2\nqueue 4");
    int taken = 0;
    site.run_until([&] { return ++taken > steps; });
    site.crash(role::schedd);
    std::size_t most = 0;
    BOOST_TEST_REQUIRE(site.run_until([&] {
      most = std::max(most, site.host.running());
      return site.host.launches.size() >= 4;
    }));
    BOOST_TEST(most <= 2U);
    site.pass(5s);
    site.drain();
  }
}

BOOST_AUTO_TEST_CASE(holds_and_edits_change_who_has_a_turn) {
  pool site;
  site.host.usual.runs_for = 1h;
  site.submit("max_materialize = 1\nhold = $(h)\nqueue h in true false false false false");
  const auto states_after = [&](const actors::change_count& /*done*/) {
    site.pass(1min);
    return site.states();
  };
  BOOST_TEST(states_after(site.release("1.0")) == "IRIII");
  BOOST_TEST(states_after(site.hold("1.1")) == "RHIII");
  BOOST_TEST(states_after(site.release("1.1")) == "RIIII");
  BOOST_TEST(states_after(site.edit("1", "JobMaterializeLimit", "2")) == "RRIII");
  BOOST_TEST(states_after(site.remove("1.0")) == "RRII");
  BOOST_TEST(states_after(site.edit("1", "JobMaterializeLimit", "0")) == "RRRR");
  BOOST_TEST(refusal_of([&] { site.submit("max_materialize = many\nqueue"); }) ==
             "max_materialize must be a number");
}

BOOST_FIXTURE_TEST_CASE(a_capped_cluster_stays_capped_after_a_move, two_servers) {
  manager.host.usual.runs_for = 1min;
  const int cluster = east.submit("max_materialize = 2\nrequirements = MY.Ready =?= true\nqueue 5");
  BOOST_TEST(move(east, cluster, west).changed == 5);
  west.edit("100", "Ready", "true");
  BOOST_TEST(most_running(manager, 5) == 2U);
}

BOOST_AUTO_TEST_SUITE_END()
