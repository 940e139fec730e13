#include <boost/test/unit_test.hpp>

#include "tests/kit/pool.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_CASE(a_job_outlives_its_queue_server_and_a_lost_result) {
  pool site("NUM_CPUS = 1");
  site.host.usual = {.runs_for = 1h, .exit_code = 7};
  site.submit("log = /log\nqueue 2");

  site.pass(10min);
  BOOST_TEST(site.states() == "RI");

  site.crash(role::schedd);
  site.expect<actors::claim_resumed>();
  site.drop<process::job_ended>();
  site.drain();

  BOOST_TEST(site.job("1.0").integer("ExitCode").value() == 7);
  BOOST_TEST(site.events("1.0") == "000 001 005");
  BOOST_TEST(site.host.launches.size() == 2U);
}
