#include <limits>

#include "actors/manager/ids/id_ledger.hpp"
#include "actors/queue/ids/id_space.hpp"
#include "tests/actors/servers/two_servers.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(ids)

namespace numbering = actors::numbering;

BOOST_FIXTURE_TEST_CASE(a_submission_waits_on_no_other_node, two_servers) {
  BOOST_TEST(east.submit(held_job) == 100);
  manager.power_off();
  east.power_off();
  west.cut_power();
  const auto began = west.now();
  BOOST_TEST(west.submit(held_job) == 17);
  BOOST_TEST(west.submit(held_job) == 117);
  BOOST_TEST((west.now() == began));
}

BOOST_FIXTURE_TEST_CASE(a_second_server_with_the_same_index_is_refused, two_servers) {
  pool& twin = add_server(net, "twin", "SCHEDD_INDEX = 17");
  twin.pass(5s);
  BOOST_TEST(mentions(twin.ended.value(), "both have SCHEDD_INDEX = 17. Give twin@example.org one"));
  BOOST_TEST(west.submit(held_job) % 100 == 17);
}

BOOST_AUTO_TEST_CASE(a_server_without_an_index_stays_alone) {
  network net;
  net.add("manager", "COLLECTOR NEGOTIATOR");
  pool& first = add_server(net, "first", "");
  BOOST_TEST(first.submit(held_job) == 1);
  pool& second = add_server(net, "second", "SCHEDD_INDEX = 2");
  second.pass(5s);
  BOOST_TEST(mentions(second.ended.value(), "first@example.org has no SCHEDD_INDEX"));
  BOOST_TEST(first.submit(held_job) == 2);
}

BOOST_AUTO_TEST_CASE(a_pool_that_grows_repeats_no_id) {
  actors::manager::id_ledger ledger;
  const auto floor = [&](const std::string& node, int numbered, std::int64_t highest) {
    ledger = actors::manager::id_ledger::read(ledger.record());
    return std::get<actors::ids_granted>(ledger.apply(node, {node, numbered, highest})).floor;
  };
  BOOST_TEST(floor("old", numbering::plain, 0) == 1);
  // The last ids of its life alone reach the manager only with its request for an index.
  BOOST_TEST(floor("old", 3, 4321) == 4322);
  BOOST_TEST(floor("new", 21, 0) == 4322);
  floor("new", 21, 9021);
  ledger.retire([](const std::string& node) { return node == "new"; });
  BOOST_TEST(floor("heir", 21, 0) == 9022);
  BOOST_TEST(ledger.names().size() == 2U);
}

BOOST_AUTO_TEST_CASE(the_maximum_bounds_the_whole_id) {
  two_servers site("SCHEDD_CLUSTER_MAXIMUM_VALUE = 300");
  for (const int id : {17, 117, 217}) BOOST_TEST(site.west.submit(held_job) == id);
  BOOST_TEST(mentions(refusal_of([&] { site.west.submit(held_job); }), "SCHEDD_CLUSTER_MAXIMUM_VALUE (300)"));
  site.west.remove("117");
  BOOST_TEST(site.west.submit(held_job) == 117);
}

BOOST_AUTO_TEST_CASE(ids_run_out_below_two_to_the_31st) {
  constexpr int largest = std::numeric_limits<int>::max();
  const auto next = [](int index, std::int64_t from) {
    return actors::queue::id_space{1, {}, index}.next(from, [](int) { return false; });
  };
  BOOST_TEST(std::get<int>(next(47, largest - 50)) == largest);
  BOOST_TEST(mentions(std::get<actors::refusal>(next(48, largest - 50)).cause, "run out"));
  BOOST_TEST(mentions(std::get<actors::refusal>(next(47, std::int64_t{largest} + 1)).cause, "run out"));
}

BOOST_AUTO_TEST_CASE(a_moved_jobs_id_is_reserved_until_it_ends) {
  two_servers site("SCHEDD_CLUSTER_MAXIMUM_VALUE = 100");
  BOOST_TEST(site.west.submit(held_job) == 17);
  two_servers::move(site.west, 17, site.east);
  site.west.cut_power();
  BOOST_TEST(mentions(refusal_of([&] { site.west.submit(held_job); }), "is in use"));

  site.west.power_off();
  site.east.remove("17");
  site.east.cut_power();
  site.west.restart();
  site.west.pass(5min);
  BOOST_TEST(site.west.submit(held_job) == 17);
}

BOOST_AUTO_TEST_CASE(sequential_ids_are_refused_while_the_manager_is_down) {
  two_servers site("SEQUENTIAL_JOB_IDS = true");
  BOOST_TEST(site.east.submit(held_job) == 1);
  BOOST_TEST(site.west.submit(held_job) == 2);
  site.manager.power_off();
  BOOST_TEST(mentions(refusal_of([&] { site.east.submit(held_job); }), "The manager does not answer"));
  BOOST_TEST(site.east.states() == "H");
  site.manager.restart();
  site.manager.pass(1min);
  const int next = site.west.submit(held_job);
  BOOST_TEST(next > 2);
  BOOST_TEST(site.east.submit(held_job) == next + 1);
}

BOOST_AUTO_TEST_CASE(no_crash_of_the_manager_repeats_a_sequential_id) {
  for (const unsynced fate : {unsynced::lost, unsynced::written}) {
    two_servers site("SEQUENTIAL_JOB_IDS = true");
    for (int steps = 0; steps < 30; ++steps) {
      site.east.ask(actors::names::server, site.east.expand(held_job));
      for (int step = 0; step < steps; ++step) site.east.step();
      site.manager.cut_power(fate);
      site.manager.pass(1min);
      site.west.submit(held_job);
    }
    std::set<std::int64_t> given;
    for (pool* server : {&site.east, &site.west}) {
      for (const classad::ad& job : server->queue())
        BOOST_TEST(given.insert(number(job, "ClusterId")).second);
    }
    BOOST_TEST(given.size() > 40U);
  }
}

BOOST_AUTO_TEST_SUITE_END()
