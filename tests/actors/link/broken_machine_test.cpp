#include "tests/actors/link/small_pool.hpp"

using namespace troupe::testing;

BOOST_FIXTURE_TEST_SUITE(broken_machines, small_pool)

BOOST_AUTO_TEST_CASE(a_machine_that_fails_sound_jobs_is_set_aside_and_costs_no_retries) {
  pool& sound = net.add("sound", "STARTD");
  sound.host.usual.runs_for = 20s;
  worker.host.usual = {.exit_code = 1};
  submit.pass(10s);
  submit.submit("max_retries = 1\nqueue 40");
  submit.drain();

  for (const auto& ended : submit.history()) BOOST_TEST(ended.integer("ExitCode").value() == 0);
  BOOST_TEST(submit.job("1.39").integer("NumJobCompletions").value() == 1);
  BOOST_TEST(!submit.job("1.39").contains("UsualRequirements"));

  worker.host.usual = {};
  const std::size_t runs_before = worker.host.launches.size();
  submit.submit("queue 8");
  submit.drain();
  BOOST_TEST(worker.host.launches.size() == runs_before);
  submit.pass(31min);
  submit.submit("queue 8");
  submit.drain();
  BOOST_TEST(worker.host.launches.size() > runs_before);
}

BOOST_AUTO_TEST_CASE(jobs_that_fail_everywhere_use_up_their_retries_and_convict_nobody) {
  pool& other = net.add("other", "STARTD");
  other.host.usual = worker.host.usual = {.exit_code = 1};
  submit.pass(10s);
  submit.submit("max_retries = 2\nqueue 10");
  submit.drain();
  BOOST_TEST(other.host.launches.size() + worker.host.launches.size() == 30U);
  BOOST_TEST(submit.sent<troupe::actors::set_aside>() == 0U);
}

BOOST_AUTO_TEST_SUITE_END()
