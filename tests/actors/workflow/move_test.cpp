#include "tests/actors/servers/two_servers.hpp"
#include "tests/actors/workflow/workflow_folder.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(moving)

/// Workflow 100 at east: A is done, and the job of I, in a SUBDAG, waits for a machine that west's jobs get.
struct moving_workflow : workflow_folder, two_servers {
  moving_workflow() {
    write("inner.dag", jobs("I") + "VARS I requirements=\"MY.HomeServerNode =!= undefined\"\n");
    east.submit(describe(jobs("A Z") + "SUBDAG EXTERNAL S inner.dag\nPARENT A CHILD S\nPARENT S CHILD Z\n"));
    east.pass(1s);
  }

  void check_ended_at_west() {
    west.pass(20s);
    BOOST_TEST(east.states() + west.states() == "");
    BOOST_TEST(started(manager) == "A I Z");
    BOOST_TEST(nodes_in_history(east) + '|' + nodes_in_history(west) == "A|I S Z");
    BOOST_TEST(number(west.job("100.0"), "ExitCode") == 0);
    BOOST_TEST(!has_journal(east));
    BOOST_TEST(!has_journal(west));
  }
};

BOOST_FIXTURE_TEST_CASE(a_workflow_moves_whole_and_its_jobs_not_alone, moving_workflow) {
  BOOST_TEST(east.states() == "RRI");
  BOOST_TEST(move(east, 400, west).changed == 0);
  const auto moved =
      east.call<actors::jobs_changed>(actors::move_jobs{east.user, {{}}, west.id(), "west"}).results.at(0);
  BOOST_TEST(moved.matched == 1);
  BOOST_TEST(moved.changed == 1);
  check_ended_at_west();
}

BOOST_FIXTURE_TEST_CASE(a_workflow_with_a_running_job_moves_once_it_is_held, moving_workflow) {
  manager.host.usual.runs_for = 1min;
  east.edit("400", "Requirements", "true");
  east.pass(1s);
  BOOST_TEST(move(east, 100, west).changed == 0);
  east.hold("100");
  east.pass(1s);
  BOOST_TEST(move(east, 100, west).changed == 1);
  west.pass(1h);
  BOOST_TEST(east.states() + '|' + west.states() == "|HHH");
  west.release("100");
  west.drain();
  BOOST_TEST(started(manager) == "A I I Z");
}

BOOST_FIXTURE_TEST_CASE(the_jobs_of_a_workflow_that_is_refused_stay_with_it, moving_workflow) {
  west.host.broken_paths[path() / "w.dag.dagman.log"] = EACCES;
  BOOST_TEST(mentions(refusal_of([&] { move(east, 100, west); }), "w.dag.dagman.log"));
  BOOST_TEST(east.states() + '|' + west.states() == "RRI|");
  west.host.broken_paths.clear();
  move(east, 100, west);
  check_ended_at_west();
}

BOOST_FIXTURE_TEST_CASE(a_part_that_is_refused_is_held_and_can_follow, moving_workflow) {
  west.host.broken_paths[path() / "inner.dag.dagman.log"] = EACCES;
  BOOST_TEST(mentions(refusal_of([&] { move(east, 100, west); }), "inner.dag.dagman.log"));
  west.pass(1min);
  BOOST_TEST(east.states() + '|' + west.states() == "HH|R");
  west.host.broken_paths.clear();
  move(east, 300, west);
  west.release("300");
  check_ended_at_west();
}

BOOST_FIXTURE_TEST_CASE(a_workflow_that_waits_for_room_can_move, workflow_folder) {
  two_servers sites("MAX_JOBS_PER_OWNER = 2");
  sites.east.submit(held_job);
  const int workflow = sites.east.submit(describe(jobs("A")));
  sites.east.pass(1s);
  BOOST_TEST(two_servers::move(sites.east, workflow, sites.west).changed == 1);
  sites.west.pass(1min);
  BOOST_TEST(nodes_in_history(sites.west) == "A");
}

BOOST_AUTO_TEST_CASE(a_crash_at_any_step_of_a_move_loses_and_repeats_no_node) {
  // The servers take turns, and so do the two fates of a pending commit.
  for (int steps = 0;; ++steps) {
    BOOST_TEST_CONTEXT("after " << steps << " steps") {
      moving_workflow sites;
      const auto ticket =
          sites.east.ask(actors::names::server, two_servers::order(sites.east, 100, sites.west));
      int taken = 0;
      sites.east.run_until([&] { return taken++ == steps || sites.east.answer(ticket); });
      if (sites.east.answer(ticket)) return;
      BOOST_TEST_REQUIRE(steps < 1000, "the move never ends");
      (steps % 2 == 0 ? sites.east : sites.west)
          .crash(role::schedd, steps % 4 < 2 ? unsynced::lost : unsynced::written);
      sites.east.pass(20s);
      two_servers::move(sites.east, 100, sites.west);
      sites.check_ended_at_west();
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
