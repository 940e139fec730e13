#include <boost/test/unit_test.hpp>
#include <csignal>

#include "actors/protocol/collector_messages.hpp"
#include "actors/protocol/order_messages.hpp"
#include "tests/kit/pool.hpp"

using namespace troupe;
using namespace troupe::actors;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(eviction)

/// Its jobs run for a day and ignore the soft kill.
struct busy_pool : pool {
  explicit busy_pool(std::string_view knobs, std::string_view description = "queue") : pool(knobs) {
    host.usual = {.runs_for = 24h, .ignores_soft_kill = true};
    submit(description);
    settle();
    began = now();
    pass(2s);
  }

  void preempt() {
    const auto claim = static_cast<claim_id>(slots().at(1).integer("TroupeClaim").value());
    ask(names::machine, preempt_claim{claim, "Preempted for grace"});
    settle();
  }
  std::string order(node_order given) {
    given.by = "ada";
    const auto answered = call<order_answer>(std::move(given), names::node);
    settle();
    return answered.refused;
  }
  /// In seconds from the first job's start.
  std::int64_t soft_kill_time() {
    run_until([&] { return !host.signals.empty(); });
    return (now() - began) / 1s;
  }
  std::int64_t end_time() {
    run_until([&] { return host.running() == 0; });
    return (now() - began) / 1s;
  }
  std::string state_of(std::size_t slot) {
    settle();
    const classad::ad ad = slots().at(slot);
    return ad.string("State").value() + '/' + ad.string("Activity").value();
  }

  time_point began;
};

using kind = node_order::kind;

BOOST_AUTO_TEST_CASE(a_claimed_slot_shows_what_preemption_needs) {
  busy_pool node("MaxJobRetirementTime = 1000\nRANK = 7", "max_job_retirement_time = 300\nqueue");
  const classad::ad slot = node.slots().at(1);
  BOOST_TEST(slot.string("RemoteOwner").value() == "ada@example.org");
  BOOST_TEST(slot.string("ClientMachine").value() == slot.string("Machine").value());
  BOOST_TEST(slot.real("CurrentRank").value() == 7);
  BOOST_TEST(slot.integer("JobStart").value() == node.unix_time() - 2);
  BOOST_TEST(slot.integer("MaxJobRetirementTime").value() == 300);
}

BOOST_AUTO_TEST_CASE(the_soft_kill_comes_one_vacate_time_before_retirement_ends) {
  busy_pool node("MaxJobRetirementTime = 1000\nMachineMaxVacateTime = 100");
  node.preempt();
  BOOST_TEST(node.state_of(1) == "Claimed/Retiring");
  BOOST_TEST(node.soft_kill_time() == 900);
  BOOST_TEST(node.state_of(1) == "Preempting/Vacating");
  BOOST_TEST(node.end_time() == 1000);
  BOOST_TEST(node.host.signals == std::vector{SIGTERM});
}

BOOST_AUTO_TEST_CASE(a_job_shortens_its_retirement_and_spends_it_on_vacating) {
  busy_pool node("MaxJobRetirementTime = 1000\nMachineMaxVacateTime = 100",
                 "max_job_retirement_time = 500\njob_max_vacate_time = 300\nqueue");
  node.preempt();
  BOOST_TEST(node.soft_kill_time() == 200);
  BOOST_TEST(node.end_time() == 500);
}

BOOST_AUTO_TEST_CASE(without_retirement_a_job_gets_only_the_machines_vacate_time) {
  busy_pool node("MachineMaxVacateTime = 100", "job_max_vacate_time = 300\nqueue");
  node.preempt();
  BOOST_TEST(node.soft_kill_time() == 2);
  BOOST_TEST(node.end_time() == 102);
}

BOOST_AUTO_TEST_CASE(the_machines_own_expression_preempts_and_the_shadow_learns_why) {
  busy_pool node("PREEMPT = TotalJobRunTime >= 55\nMachineMaxVacateTime = 10");
  BOOST_TEST(node.expect<claim_retiring>().cause == "The machine's PREEMPT expression became true");
  BOOST_TEST(node.soft_kill_time() == 55);
  BOOST_TEST(node.end_time() == 65);
}

BOOST_AUTO_TEST_CASE(a_drained_machine_starts_nothing_until_the_drain_is_cancelled) {
  busy_pool node("MaxJobRetirementTime = 1000\nMachineMaxVacateTime = 100");
  BOOST_TEST(node.order({.what = kind::cancel_drain}) == "node.example.org is not draining");
  node.order({.what = kind::drain, .how = pace::quick, .reason = "new disks"});
  BOOST_TEST(node.state_of(0) == "Drained/Retiring");
  BOOST_TEST(node.slots().at(0).string("DrainReason").value() == "new disks");
  BOOST_TEST(node.end_time() == 102);
  node.pass(10min);
  BOOST_TEST(node.state_of(0) == "Drained/Idle");
  BOOST_TEST(node.states() == "I");

  node.order({.what = kind::cancel_drain});
  BOOST_TEST(!node.slots().at(0).contains("DrainReason"));
  BOOST_TEST(node.states() == "R");
}

BOOST_AUTO_TEST_CASE(cancelling_a_drain_spares_a_job_that_is_still_retiring) {
  busy_pool node("MaxJobRetirementTime = 1000");
  node.order({.what = kind::drain});
  node.order({.what = kind::cancel_drain});
  node.pass(1h);
  BOOST_TEST(node.host.signals.empty());
  BOOST_TEST(node.host.launches.size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_drain_can_end_by_itself) {
  busy_pool node("MaxJobRetirementTime = 1000");
  node.order({.what = kind::drain, .how = pace::fast, .resume_on_completion = true});
  node.pass(1min);
  BOOST_TEST(node.state_of(0) == "Unclaimed/Idle");
  BOOST_TEST(node.host.launches.size() == 2U);
}

BOOST_AUTO_TEST_CASE(one_slot_can_be_vacated) {
  busy_pool node("", "queue 3");
  BOOST_TEST(node.order({.what = kind::vacate, .slot = "slot1_9@x"}) == "the machine has no slot slot1_9@x");
  node.order({.what = kind::vacate, .how = pace::fast, .slot = "slot1_2@node.example.org"});
  node.pass(1min);
  BOOST_TEST(node.host.launches.size() == 4U);
  BOOST_TEST(node.states() == "RRR");
}

BOOST_AUTO_TEST_CASE(a_peaceful_off_waits_for_the_job_and_starts_no_other) {
  busy_pool node("NUM_CPUS = 1", "queue 2");
  node.order({.what = kind::off, .how = pace::peaceful});
  BOOST_TEST(node.run_until([&] { return node.ended.has_value(); }, 25h));
  BOOST_TEST(node.host.signals.empty());
  BOOST_TEST(node.host.launches.size() == 1U);
  node.restart();
  BOOST_TEST(node.history().size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_graceful_off_honours_retirement_up_to_its_timeout) {
  busy_pool node("MaxJobRetirementTime = 100000");
  node.order({.what = kind::off});
  BOOST_TEST(node.soft_kill_time() == 1802);
  BOOST_TEST(node.end_time() == 1832);
  BOOST_TEST(node.run_until([&] { return node.ended.has_value(); }, 1s));
}

BOOST_AUTO_TEST_CASE(a_fast_off_overtakes_a_peaceful_one) {
  busy_pool node("");
  node.order({.what = kind::off, .how = pace::peaceful});
  node.pass(8s);
  node.order({.what = kind::off, .how = pace::fast});
  BOOST_TEST(node.end_time() == 10);
  BOOST_TEST(node.run_until([&] { return node.ended.has_value(); }, 1s));
}

BOOST_AUTO_TEST_SUITE_END()
