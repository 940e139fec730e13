#include "tests/actors/link/small_pool.hpp"

using namespace troupe::testing;

BOOST_FIXTURE_TEST_SUITE(leases_across_nodes, small_pool)

BOOST_AUTO_TEST_CASE(a_cut_shorter_than_the_lease_loses_nothing) {
  start_job(submit, worker);
  net.cut(submit, worker);
  submit.pass(4min);
  BOOST_TEST(worker.host.running() == 1U);
  net.restore(submit, worker);
  check_one_clean_run(submit, worker);
}

BOOST_AUTO_TEST_CASE(a_stall_shorter_than_the_lease_loses_nothing) {
  start_job(submit, worker);
  submit.pass(8min + 30s);
  net.stall(submit, worker);  // The job ends meanwhile, and its result goes into the dead link.
  submit.pass(2min);
  BOOST_TEST(submit.states() == "R");
  net.restore(submit, worker);
  check_one_clean_run(submit, worker);
}

BOOST_AUTO_TEST_CASE(a_longer_cut_kills_the_job_before_it_runs_elsewhere) {
  start_job(submit, worker);
  pool& spare = net.add("spare", "STARTD");
  spare.host.usual.runs_for = 10min;
  net.stall(submit, worker);
  net.stall(manager, worker);

  BOOST_TEST_REQUIRE(submit.run_until([&] { return spare.host.running() == 1; }, 9min));
  BOOST_TEST(worker.host.running() == 0U);

  net.restore(submit, worker);
  net.restore(manager, worker);
  submit.drain();
  BOOST_TEST(submit.feed("1.0") == "submitted started evicted started terminated");
  BOOST_TEST((submit.host.deliveries[{1, 0}]) == 1);
}

BOOST_AUTO_TEST_CASE(an_attempt_that_ended_behind_a_long_cut_does_not_deliver) {
  start_job(submit, worker);
  pool& spare = net.add("spare", "STARTD");
  spare.host.usual.runs_for = 10min;
  submit.pass(9min + 30s);
  net.cut(submit, worker);
  net.cut(manager, worker);
  BOOST_TEST_REQUIRE(submit.run_until([&] { return spare.host.running() == 1; }, 9min));

  net.restore(submit, worker);
  submit.pass(5min);
  BOOST_TEST(submit.host.deliveries.empty());
  submit.drain();
  BOOST_TEST((submit.host.deliveries[{1, 0}]) == 1);
  BOOST_TEST(submit.job("1.0").string("LastRemoteHost").value().ends_with("spare.example.org"));
}

BOOST_AUTO_TEST_CASE(a_result_waits_for_the_submit_node) {
  start_job(submit, worker);
  submit.pass(9min);
  submit.power_off();
  worker.pass(2min);
  BOOST_TEST(worker.host.running() == 0U);
  submit.restart();
  check_one_clean_run(submit, worker);
}

BOOST_AUTO_TEST_CASE(the_managers_death_disturbs_no_running_job) {
  start_job(submit, worker);
  manager.power_off();
  check_one_clean_run(submit, worker);

  submit.pass(1h);
  manager.restart();
  submit.submit(job_with_files);
  BOOST_TEST(submit.run_until([&] { return worker.host.running() == 1; }, 2min));
}

BOOST_AUTO_TEST_CASE(nodes_find_each_other_again_without_the_manager) {
  start_job(submit, worker);
  manager.power_off();
  submit.cut_power();
  check_one_clean_run(submit, worker);
}

BOOST_AUTO_TEST_SUITE_END()
