#include "actors/queue/server/machine_watch.hpp"

#include <boost/test/unit_test.hpp>

using namespace troupe::actors;
using queue::machine_watch;

BOOST_AUTO_TEST_SUITE(watching_machines)

const address broken{"a", "machine"};
const address sound{"b", "machine"};
const time_point noon{};

BOOST_AUTO_TEST_CASE(three_jobs_that_succeed_elsewhere_convict_a_machine) {
  machine_watch watch;
  for (int proc : {0, 1, 2, 3, 3}) watch.failed({1, proc}, broken);
  BOOST_TEST(watch.succeeded({1, 0}, sound, noon).empty());
  BOOST_TEST(watch.succeeded({1, 9}, sound, noon).empty());
  BOOST_TEST(watch.succeeded({1, 1}, sound, noon).empty());
  const auto verdicts = watch.succeeded({1, 2}, sound, noon);
  BOOST_TEST((verdicts.at(0).failures == std::map<troupe::job_id, int>{{{1, 3}, 2}}));
  BOOST_TEST(watch.is_aside(broken, noon));
  BOOST_TEST(!watch.is_aside(broken, noon + machine_watch::time_aside));
}

BOOST_AUTO_TEST_CASE(one_success_there_clears_it) {
  machine_watch watch;
  for (int proc : {0, 1, 2}) watch.failed({1, proc}, broken);
  watch.succeeded({2, 0}, broken, noon);
  for (int proc : {0, 1, 2}) BOOST_TEST(watch.succeeded({1, proc}, sound, noon).empty());
}

BOOST_AUTO_TEST_SUITE_END()
