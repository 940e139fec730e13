#include <fmt/format.h>

#include <boost/test/unit_test.hpp>

#include "actors/queue/claim/submitter.hpp"
#include "tests/actors/pool/checks.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(matching)

BOOST_AUTO_TEST_CASE(a_job_runs_without_waiting_for_any_timer) {
  pool site;
  const auto submitted = site.now();
  site.submit("log = /log\nqueue");
  site.settle();
  BOOST_TEST((site.now() == submitted));
  BOOST_TEST(site.states().empty());
  BOOST_TEST(site.events("1.0") == "000 001 005");
  BOOST_TEST(site.feed("1.0") == "submitted started terminated");
  BOOST_TEST(is_at_rest(site));
}

BOOST_AUTO_TEST_CASE(a_claim_runs_job_after_job) {
  pool site("NUM_CPUS = 2");
  site.host.usual.runs_for = 1s;
  site.submit("queue 50");
  site.drain();
  BOOST_TEST(site.host.launches.size() == 50U);
  BOOST_TEST(site.host.keepers_opened == 2U);
}

BOOST_AUTO_TEST_CASE(one_commit_ends_a_job_and_assigns_the_next) {
  pool site("NUM_CPUS = 1");
  site.host.usual.runs_for = 10s;
  site.submit("queue 2");
  site.pass(5s);
  site.disk_stalled = true;
  site.pass(6s);
  BOOST_TEST(site.host.launches.size() == 1U);
  site.store.sync();
  site.settle();
  BOOST_TEST(site.host.launches.size() == 2U);
}

BOOST_AUTO_TEST_CASE(a_claim_ends_with_its_worklife) {
  pool site("NUM_CPUS = 1\nCLAIM_WORKLIFE = 0");
  site.submit("queue 3");
  site.drain();
  BOOST_TEST(site.host.keepers_opened == 3U);
}

BOOST_AUTO_TEST_CASE(cpus_memory_and_disk_each_limit_a_machine) {
  for (const auto& [request, states] : {std::pair{"request_cpus = 3", "RIIII"},
                                        {"request_memory = 5GB", "RRRII"},
                                        {"request_disk = 40GB", "RRIII"}}) {
    pool site;
    site.host.usual.runs_for = 1h;
    site.submit(std::string(request) + "\nqueue 5");
    site.pass(1min);
    BOOST_TEST(site.states() == states, request);
  }
}

BOOST_AUTO_TEST_CASE(a_request_is_rounded_up_only_as_far_as_there_is_room) {
  pool site("MEMORY = 1000");
  site.submit("request_memory = 100\nqueue\nrequest_memory = 1000\nqueue");
  site.drain();
  BOOST_TEST(number(site.job("1.0"), "MemoryProvisioned") == 128);
  BOOST_TEST(number(site.job("1.1"), "MemoryProvisioned") == 1000);
}

BOOST_AUTO_TEST_CASE(a_wide_claim_is_not_spent_on_narrow_jobs) {
  pool site;
  site.host.usual.runs_for = 1min;
  site.submit("request_cpus = 4\nqueue");
  site.submit("queue 4");
  site.pass(90s);
  BOOST_TEST(site.states() == "RRRR");
}

BOOST_AUTO_TEST_CASE(priority_orders_jobs_across_clusters_and_requests) {
  pool site("NUM_CPUS = 1");
  site.submit("hold = true\npriority = $(p)\nqueue p in (9, 1)");
  site.submit("hold = true\nrequirements = TARGET.Cpus > 0\npriority = $(p)\nqueue p in (5, -3)");
  site.release("all");
  site.drain();
  BOOST_TEST(launch_order(site) == "1.0 2.0 1.1 2.1");
}

BOOST_AUTO_TEST_CASE(a_job_that_fits_nowhere_blocks_nobody_and_runs_once_edited) {
  pool site;
  site.submit("priority = 10\nrequest_cpus = 64\nqueue");
  site.submit("queue");
  site.pass(1h);
  BOOST_TEST(launch_order(site) == "2.0");
  site.edit("1.0", "RequestCpus", "2");
  site.settle();
  BOOST_TEST(launch_order(site) == "2.0 1.0");
}

BOOST_AUTO_TEST_CASE(start_sees_attributes_that_the_job_itself_does_not_mention) {
  pool site("NUM_CPUS = 1\nSTART = TARGET.Project =?= \"tides\"");
  site.submit("+Project = \"$(p)\"\nqueue p in (tides, moons, tides)");
  site.pass(1h);
  BOOST_TEST(launch_order(site) == "1.0 1.2");
}

BOOST_AUTO_TEST_CASE(requirements_that_time_fulfils_are_found_by_the_periodic_cycle) {
  pool site;
  site.submit("requirements = time() > QDate + 600\nqueue");
  site.pass(9min);
  BOOST_TEST(site.states() == "I");
  site.pass(3min);
  BOOST_TEST(site.states().empty());
}

BOOST_AUTO_TEST_CASE(requirements_on_the_whole_machine_need_not_hold_of_the_slot) {
  pool site;
  site.submit("requirements = TARGET.Cpus >= 4\nqueue 3");
  site.settle();
  BOOST_TEST(site.host.launches.size() == 3U);
}

BOOST_AUTO_TEST_CASE(local_and_scheduler_jobs_take_no_slot) {
  pool site("NUM_CPUS = 1");
  site.host.usual.runs_for = 1h;
  for (const char* universe : {"vanilla", "local", "scheduler"})
    site.submit(fmt::format("universe = {}\nqueue 2", universe));
  site.pass(1min);
  BOOST_TEST(site.states() == "RIRRRR");
  BOOST_TEST(site.slots().size() == 2U);
}

BOOST_AUTO_TEST_CASE(the_limit_on_local_jobs_binds_an_owner_under_any_names) {
  constexpr std::size_t most = actors::queue::submitter::most_local_jobs;
  pool site;
  site.host.usual.runs_for = 1h;
  site.submit(fmt::format("universe = local\naccounting_group_user = u$(Process)\nqueue {}", most + 1));
  site.pass(10s);
  BOOST_TEST(site.host.running() == most);
}

constexpr auto unused_life = actors::queue::submitter::unused_life;

BOOST_AUTO_TEST_CASE(a_submitter_without_jobs_or_claims_retires) {
  pool site;
  site.host.scripts[{1, 0}] = {{.runs_for = 24h}};
  site.submit("accounting_group_user = runs\nqueue");
  site.submit("accounting_group_user = waits\nrequirements = false\nqueue");
  site.submit("accounting_group_user = held\nrequirements = false\nqueue");
  site.hold("3");
  site.submit("accounting_group_user = u$(Process)\nqueue 20");
  site.submit("universe = local\nqueue");
  site.pass(unused_life - 1s);
  BOOST_TEST(site.actors_named("submitter/") == 23U);
  site.pass(1min);
  BOOST_TEST(site.actors_named("submitter/") == 2U);
  BOOST_TEST(site.actors_named("local-submitter/") == 0U);

  site.edit("all", "Requirements", "true");
  site.release("3");
  site.settle();
  BOOST_TEST(site.states() == "R");
}

BOOST_AUTO_TEST_CASE(a_job_that_comes_at_any_step_of_a_retirement_runs_at_once) {
  // The release goes to the server before the submitter's word, or after it. Either way a late copy of that
  // follows.
  for (int steps = -1; steps < 5; ++steps) {
    BOOST_TEST_CONTEXT("after " << steps << " steps") {
      pool site;
      site.submit("queue");
      site.submit("hold = true\nqueue");
      site.settle();
      if (steps < 0) site.drop<actors::queue::submitter_unused>();
      const auto unused = site.expect<actors::queue::submitter_unused>();
      const auto began = site.now();
      for (int step = 0; step < steps; ++step) site.step();
      site.release("2");
      site.ask(actors::names::server, unused);
      site.settle();
      BOOST_TEST(site.states() == "");
      BOOST_TEST((site.now() == began));
      BOOST_TEST(site.sent<actors::queue::retire_submitter>() == (steps < 0 ? 0U : 1U));
      BOOST_TEST(site.actors_named("submitter/") == 1U);
      site.pass(unused_life + 1min);
      BOOST_TEST(site.actors_named("submitter/") == 0U);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_machine_that_cannot_make_sandboxes_causes_no_storm) {
  pool site("NUM_CPUS = 1");
  site.host.usual.fails_at = process::start_stage::sandbox;
  site.submit("queue");
  site.pass(10min);
  BOOST_TEST(site.host.keepers_opened < 20U);
  site.host.usual = {};
  site.drain();
  BOOST_TEST(number(site.job("1.0"), "NumJobStarts") == 1);
}

BOOST_AUTO_TEST_SUITE_END()
