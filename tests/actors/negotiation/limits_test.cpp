#include <fmt/format.h>

#include <boost/test/unit_test.hpp>

#include "tests/actors/negotiation/shared_pool.hpp"
#include "tests/kit/network.hpp"

namespace troupe::testing {

using namespace actors;

BOOST_AUTO_TEST_SUITE(limits)

struct seats : shared_pool {
  seats() : shared_pool("NUM_CPUS = 8\nSEAT_LIMIT = 4") {}

  int take_seats(std::string_view account, int count, std::string_view more = "") {
    return submit_as(account, count, fmt::format("concurrency_limits = seat:2\n{}", more));
  }
};

BOOST_FIXTURE_TEST_CASE(hold_across_retries_and_holds, seats) {
  host.usual = {.runs_for = 10s, .exit_code = 1};
  take_seats("ann", 3, "max_retries = 2");
  take_seats("bob", 3, "max_retries = 2");
  BOOST_TEST(peak_during(15s) == 2U);
  hold("all");
  release("all");
  BOOST_TEST(peak_during(10min) == 2U);
  BOOST_TEST(states() == "");
}

BOOST_FIXTURE_TEST_CASE(a_claim_runs_only_jobs_with_its_limits, seats) {
  host.scripts[{1, 0}] = {{.runs_for = 5s}};
  submit_as("ann", 1);
  take_seats("ann", 5);
  pass(10s);
  BOOST_TEST(running() == "ann=2");
}

BOOST_AUTO_TEST_CASE(hold_across_a_crash) {
  for (const auto& crashed :
       {std::vector{role::negotiator}, {role::schedd}, {role::collector}, {role::negotiator, role::schedd}}) {
    seats node;
    node.take_seats("ann", 2);
    node.settle();
    node.take_seats("bob", 2);
    node.settle();
    for (const role each : crashed) node.crash(each);
    BOOST_TEST(node.peak_during(10min) == 2U);
    BOOST_TEST(node.running() == "ann=2");
    node.remove("1");
    BOOST_TEST(node.running() == "bob=2");
  }
}

BOOST_AUTO_TEST_CASE(room_that_falls_free_while_a_collector_restarts_is_offered_at_once) {
  for (const bool behind_a_site : {false, true}) {
    network net(network::links::clear);
    pool& manager = net.add("manager", "COLLECTOR NEGOTIATOR SCHEDD");
    if (behind_a_site) net.add("site", "COLLECTOR", "CONDOR_VIEW_HOST = 10.0.0.1");
    pool& worker = net.add("worker", "STARTD",
                           behind_a_site ? "COLLECTOR_HOST = 10.0.0.2\nMANAGER_HOST = 10.0.0.1" : "");
    worker.host.usual.runs_for = 1h;
    manager.pass(5s);
    manager.submit("request_cpus = 4\nqueue");
    manager.pass(5s);
    manager.user = {"bob"};
    manager.submit("queue");
    BOOST_TEST_REQUIRE(manager.states() == "RI");

    manager.crash(role::collector);
    manager.user = {"ada"};
    manager.remove("1");
    manager.pass(3s);
    BOOST_TEST(manager.states() == "R");
  }
}

BOOST_FIXTURE_TEST_CASE(a_restarted_negotiator_waits_for_those_who_had_jobs, seats) {
  take_seats("ann", 2);
  take_seats("bob", 2);
  settle();
  filters.emplace_back([](const address& to, const envelope& mail) {
    return !mail.content.get<resend_demand>() || !to.name.ends_with("ann");
  });
  crash(role::negotiator);
  BOOST_TEST(peak_during(5s) == 2U);
  submit_as("ann", 1, "hold = true");
  filters.clear();
  release("3");
  BOOST_TEST(running() == "ann=3");
}

BOOST_FIXTURE_TEST_CASE(hold_when_reports_are_lost, seats) {
  filters.emplace_back([reports = 0](const address&, const envelope& mail) mutable {
    return !mail.content.get<submitter_demand>() || !mail.from.name.ends_with("ann") || ++reports == 1 ||
           reports > 4;
  });
  take_seats("ann", 2);
  take_seats("bob", 2);
  BOOST_TEST(peak_during(10min) == 2U);
  BOOST_TEST(running() == "ann=2");
}

BOOST_FIXTURE_TEST_CASE(a_lost_grant_is_given_again, seats) {
  drop<claims_granted>();
  take_seats("ann", 3);
  pass(grant_timeout + 1s);
  BOOST_TEST(running() == "ann=2");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::testing
