#include <boost/test/unit_test.hpp>

#include "actors/queue/policy/examiner.hpp"
#include "runtime/classad/work.hpp"
#include "tests/actors/policy/costly_attribute.hpp"
#include "tests/actors/pool/checks.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(periodic)

BOOST_AUTO_TEST_CASE(named_expressions_come_first_and_give_their_reasons) {
  pool site(R"(START = false
               SYSTEM_PERIODIC_HOLD_NAMES = Off, Big
               SYSTEM_PERIODIC_HOLD_Off =
               SYSTEM_PERIODIC_HOLD_Big = Size > 10
               SYSTEM_PERIODIC_HOLD_Big_REASON = strcat("size ", Size)
               SYSTEM_PERIODIC_HOLD_Big_SUBCODE = Size + 1
               SYSTEM_PERIODIC_HOLD = Size > 1)");
  site.submit("+Size = $(n)\nqueue n in 1 5 50 undefined");
  site.submit("+Size = 50\nperiodic_hold = true\nqueue");
  site.pass(2min);
  BOOST_TEST(site.states() == "IHHIH");
  BOOST_TEST(text(site.job("1.1"), "HoldReason") ==
             "The system macro SYSTEM_PERIODIC_HOLD expression 'Size > 1' evaluated to TRUE");
  BOOST_TEST(text(site.job("1.2"), "HoldReason") == "size 50");
  BOOST_TEST(number(site.job("1.2"), "HoldReasonCode") == 26);
  BOOST_TEST(number(site.job("1.2"), "HoldReasonSubCode") == 51);
  BOOST_TEST(number(site.job("2.0"), "HoldReasonCode") == 3);
}

BOOST_AUTO_TEST_CASE(release_spares_a_persons_hold_and_remove_does_not) {
  pool site(R"(SYSTEM_PERIODIC_RELEASE = time() - EnteredCurrentStatus > 300
               SYSTEM_PERIODIC_REMOVE = JobStatus == 5 && time() - EnteredCurrentStatus > 3600
               SYSTEM_PERIODIC_REMOVE_REASON = "forgotten")");
  site.submit("hold = true\nqueue");
  site.submit("requirements = false\nqueue");
  site.hold("2");
  site.pass(10min);
  BOOST_TEST(site.feed("1.0") == "submitted released started terminated");
  BOOST_TEST(site.states() == "H");
  site.pass(1h);
  BOOST_TEST(text(site.job("2.0"), "RemoveReason") == "forgotten");
}

BOOST_AUTO_TEST_CASE(running_jobs_are_vacated_and_judged_at_their_exit) {
  pool site(R"(SYSTEM_PERIODIC_VACATE = time() - JobCurrentStartDate > 600
               SYSTEM_PERIODIC_HOLD = ExitCode == 99)");
  site.host.scripts[{1, 0}] = {{.runs_for = 24h}, {.exit_code = 99}};
  site.submit("queue");
  site.pass(15min);
  BOOST_TEST(site.feed("1.0") == "submitted started evicted started held");
}

BOOST_AUTO_TEST_CASE(allowed_durations_do_not_wait_for_the_interval) {
  pool site("PERIODIC_EXPR_INTERVAL = 3600");
  site.host.usual.runs_for = 24h;
  site.submit("allowed_job_duration = 100\nqueue");
  site.submit("allowed_execute_duration = 200\nqueue");
  site.pass(98s);
  BOOST_TEST(site.states() == "RR");
  site.pass(4s);
  BOOST_TEST(site.states() == "HR");
  site.pass(100s);
  BOOST_TEST(number(site.job("1.0"), "HoldReasonCode") == 46);
  BOOST_TEST(number(site.job("2.0"), "HoldReasonCode") == 47);
}

BOOST_AUTO_TEST_CASE(a_sweep_goes_in_bounded_steps) {
  pool site("START = false\nSYSTEM_PERIODIC_HOLD = ProcId % 2 == 0");
  site.submit("queue 1000");
  const auto held = [&] {
    return site.call<actors::queue_summary>(actors::summarize_queue{site.user}).all.held;
  };
  site.pass(59s);
  for (std::int64_t before = 0; before < 500; before = held()) {
    site.pass(before == 0 ? 1s : 1ms);
    BOOST_TEST_REQUIRE(held() > before);
    BOOST_TEST_REQUIRE(held() - before <= 50);
  }
}

BOOST_AUTO_TEST_CASE(costly_expressions_fire_outside_the_server_and_delay_nobody_else) {
  pool site("START = false\nSYSTEM_PERIODIC_REMOVE = Banned");
  site.submit(costly_attribute(15) + "periodic_hold = Costly\n+Banned = ProcId == 11\nqueue 12");
  site.submit("periodic_hold = true\nqueue");
  site.user = {"bob"};
  site.submit(costly_attribute(15) + "periodic_hold = Costly\nqueue");
  site.pass(59s);

  // A turn that did not end in an answer of the examiner was the server's.
  std::int64_t most_work = 0;
  const auto has_four_answers = [&] { return site.sent<actors::queue::rows_examined>() >= 4; };
  std::optional<classad::work_meter> meter(std::in_place);
  std::size_t answers = 0;
  site.run_until([&] {
    const std::size_t before = std::exchange(answers, site.sent<actors::queue::rows_examined>());
    if (before == answers) most_work = std::max(most_work, meter->steps());
    meter.emplace();
    return has_four_answers();
  });
  BOOST_TEST(most_work > actors::queue::quick_review_steps);
  BOOST_TEST(most_work < 2 * actors::queue::sweep_step_work);
  BOOST_TEST(site.states() == "HHHIIIIIIIIHH");
  site.pass(1s);
  BOOST_TEST(site.states() == std::string(13, 'H'));
}

BOOST_AUTO_TEST_CASE(costly_expressions_of_running_and_ended_jobs_fire_too) {
  pool site;
  site.host.scripts[{1, 0}] = {{.runs_for = 24h}, {}};
  site.submit(costly_attribute(13) + "periodic_vacate = Costly\nqueue");
  site.submit(costly_attribute(13) + "leave_in_queue = Costly && time() - CompletionDate < 600\nqueue");
  site.pass(5min);
  BOOST_TEST(site.feed("1.0") == "submitted started evicted started terminated");
  BOOST_TEST(site.states() == "C");
  site.pass(10min);
  BOOST_TEST(site.states() == "");
}

BOOST_AUTO_TEST_CASE(a_submission_that_makes_the_sites_rules_costly_is_refused) {
  pool site("SUBMIT_REQUIREMENT_NAMES = R\nSUBMIT_REQUIREMENT_R = Costly");
  BOOST_TEST(mentions(refusal_of([&] { site.submit(costly_attribute(16) + "queue 1000"); }), "too costly"));
}

BOOST_AUTO_TEST_SUITE_END()
