#include <fmt/format.h>

#include <boost/test/unit_test.hpp>

#include "tests/actors/negotiation/shared_pool.hpp"

namespace troupe::testing {

using namespace actors;

BOOST_AUTO_TEST_SUITE(fairness)

BOOST_AUTO_TEST_CASE(a_newcomer_gets_a_share_at_the_next_job_boundary) {
  shared_pool node;
  node.host.usual.runs_for = 10s;
  node.submit_as("ann", 200);
  node.pass(25s);
  node.submit_as("bob", 200);
  BOOST_TEST(node.running() == "ann=4");
  node.pass(6s);
  BOOST_TEST(node.running() == "ann=2 bob=2");
  const std::size_t keepers = node.host.keepers_opened;
  node.pass(100s);
  BOOST_TEST(node.running() == "ann=2 bob=2");
  BOOST_TEST(node.host.keepers_opened == keepers);
  BOOST_TEST(node.host.signals.empty());
}

BOOST_AUTO_TEST_CASE(jobs_follow_each_other_on_a_claim_without_the_negotiator) {
  shared_pool node("SEAT_LIMIT = 2");
  node.host.usual.runs_for = 1ms;
  node.submit_as("ann", 400, "concurrency_limits = seat");
  node.settle();
  const std::size_t reports = node.sent<submitter_demand>();
  node.pass(150ms);
  BOOST_TEST(node.host.launches.size() > 200U);
  BOOST_TEST(node.sent<submitter_demand>() == reports);
  BOOST_TEST(node.host.keepers_opened == 2U);
}

BOOST_AUTO_TEST_CASE(a_wide_job_is_not_starved_by_narrow_ones) {
  for (const char* owner : {"ann", "bob"}) {
    shared_pool node;
    node.host.usual.runs_for = 10s;
    for (int proc = 0; proc < 4; ++proc) node.host.scripts[{1, proc}] = {{.runs_for = 3s + proc * 2s}};
    node.submit_as("ann", 200);
    node.settle();
    node.submit_as(owner, 1, "request_cpus = 4\npriority = 1");
    node.pass(15s);
    BOOST_TEST(node.job("2.0").integer("JobStatus").value() == 2, owner);
    node.pass(10s);
    BOOST_TEST(node.running() == "ann=4");
  }
}

BOOST_AUTO_TEST_CASE(an_urgent_narrow_job_is_not_starved_by_its_owners_wide_ones) {
  shared_pool node;
  node.host.usual.runs_for = 10s;
  node.submit_as("ann", 50, "request_cpus = 4");
  node.settle();
  node.submit_as("ann", 1, "priority = 1");
  node.pass(11s);
  BOOST_TEST(node.job("2.0").integer("JobStatus").value() == 2);
}

BOOST_AUTO_TEST_CASE(jobs_start_in_the_order_of_all_five_priorities) {
  shared_pool node("NUM_CPUS = 1");
  node.host.usual.runs_for = 1s;
  for (const char* urgency : {"", "+PostJobPrio2 = 9", "+PostJobPrio1 = 8", "priority = 7",
                              "+PreJobPrio2 = 6", "+PreJobPrio1 = 5"}) {
    node.submit_as("ann", 1, fmt::format("hold = true\n{}", urgency));
  }
  node.release("all");
  node.drain();
  std::string order;
  for (const auto& launch : node.host.launches) order += std::to_string(launch.job.cluster);
  BOOST_TEST(order == "654321");
}

BOOST_AUTO_TEST_CASE(a_machine_preempts_for_a_job_that_it_ranks_higher) {
  shared_pool node("NUM_CPUS = 2\nRANK = TARGET.Urgent =?= true\nMAXJOBRETIREMENTTIME = 0");
  node.submit_as("ann", 2);
  node.pass(5s);
  node.submit_as("bob", 1);
  node.pass(5s);
  BOOST_TEST(node.running() == "ann=2");
  node.drop<preempt_claim>();
  node.submit_as("cat", 1, "+Urgent = true");
  node.pass(2min);
  BOOST_TEST(node.running() == "ann=1 cat=1");
  BOOST_TEST(node.host.signals.size() == 1U);
}

BOOST_AUTO_TEST_CASE(priority_preempts_only_where_it_is_configured) {
  for (const bool configured : {false, true}) {
    shared_pool node(configured ? "PREEMPTION_REQUIREMENTS = RemoteUserPrio > SubmitterUserPrio * 1.2" : "");
    node.submit_as("ann", 4);
    node.pass(2h);
    node.submit_as("bob", 1);
    node.pass(5s);
    BOOST_TEST(node.running() == (configured ? "ann=3 bob=1" : "ann=4"));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::testing
