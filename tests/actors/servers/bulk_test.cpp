#include <boost/test/unit_test.hpp>

#include "tests/actors/pool/checks.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(bulk_commands)

constexpr const char* no_machines = "START = false";

actors::queue_summary summary(pool& site) {
  return site.call<actors::queue_summary>(actors::summarize_queue{site.user});
}

actors::change_jobs on_all(const pool& site, actors::job_action action) {
  return {.by = site.user, .action = action, .select = {{}}};
}

BOOST_AUTO_TEST_CASE(twenty_thousand_jobs_take_a_few_syncs) {
  pool site(no_machines);
  site.submit("queue 20000");
  const std::function<actors::change_count()> commands[] = {
      [&] { return site.hold("all"); }, [&] { return site.release("all"); },
      [&] { return site.edit("all", "Colour", "1"); }, [&] { return site.remove("all"); }};
  for (const auto& command : commands) {
    const auto before = summary(site).commits;
    BOOST_TEST(command().changed == 20000);
    BOOST_TEST(summary(site).commits - before <= 10);
  }
}

BOOST_AUTO_TEST_CASE(an_answered_removal_is_durable_and_in_history) {
  pool site(no_machines);
  site.submit("queue 1000");
  site.remove("all");
  site.cut_power();
  BOOST_TEST(site.states().empty());
  BOOST_TEST(site.history().size() == 1000U);
}

BOOST_AUTO_TEST_CASE(a_crash_at_any_step_leaves_a_command_whole_or_undone) {
  for (const unsynced fate : {unsynced::lost, unsynced::written}) {
    bool answered = false;
    for (int steps = 0; !answered; ++steps) {
      pool site(no_machines);
      site.submit("hold = true\nqueue 400");
      site.settle();
      auto command = on_all(site, actors::job_action::adjust_priority);
      command.amount = 5;
      const auto ticket = site.ask(actors::names::server, command);
      for (int step = 0; step < steps; ++step) site.step();
      answered = site.answer(ticket) != nullptr;
      site.cut_power(fate);
      site.settle();
      std::set<std::int64_t> priorities;
      for (const classad::ad& job : site.queue()) priorities.insert(number(job, "JobPrio"));
      BOOST_TEST_REQUIRE(priorities.size() == 1U, "after " << steps << " steps");
      BOOST_TEST((*priorities.begin() == 5 || (!answered && *priorities.begin() == 0)));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_small_command_passes_a_large_one_which_spares_later_jobs) {
  pool site(no_machines);
  site.submit("queue 5000");
  site.settle();
  const auto removal = site.ask(actors::names::server, on_all(site, actors::job_action::remove));
  BOOST_TEST(site.hold("1.4999").changed == 1);
  site.submit("queue");
  BOOST_TEST(site.answer(removal) == nullptr);
  site.await_answer(removal);
  BOOST_TEST(site.states() == "I");
}

BOOST_AUTO_TEST_CASE(no_job_starts_in_the_slots_that_a_removal_frees) {
  pool site;
  site.host.usual.runs_for = 1h;
  site.submit("queue 3000");
  site.pass(1min);
  site.remove("all");
  site.drain();
  BOOST_TEST(site.host.launches.size() == 4U);
}

BOOST_AUTO_TEST_CASE(edits_do_not_resend_many_distinct_requests_each) {
  pool site(no_machines);
  site.submit("requirements = TARGET.Disk > $(Process)\nqueue 1000");
  site.pass(1s);
  const std::size_t before = site.sent<actors::submitter_demand>();
  for (int edit = 0; edit < 50; ++edit) site.edit("1.0", "Colour", std::to_string(edit));
  site.hold("1.1");
  BOOST_TEST(site.sent<actors::submitter_demand>() - before <= 1U);
  BOOST_TEST(site.expect<actors::submitter_demand>().requests.size() == 999U);
}

BOOST_AUTO_TEST_SUITE_END()
