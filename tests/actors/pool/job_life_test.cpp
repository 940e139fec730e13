#include <boost/test/unit_test.hpp>
#include <csignal>

#include "tests/actors/pool/checks.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(job_life)

BOOST_AUTO_TEST_CASE(hold_signals_softly_and_release_starts_again) {
  pool site;
  site.host.scripts[{1, 0}] = {{.runs_for = 1h}};
  site.submit("log = /log\nkill_sig = SIGINT\nqueue");
  site.pass(1min);
  BOOST_TEST(site.hold("1").changed == 1);
  BOOST_TEST(site.hold("1").changed == 0);
  site.settle();
  BOOST_TEST(site.host.signals == std::vector{SIGINT});
  BOOST_TEST(text(site.job("1.0"), "HoldReason") == "via condor_hold (by user ada)");
  site.release("1.0");
  site.drain();
  BOOST_TEST(site.events("1.0") == "000 001 004 012 013 001 005");
  BOOST_TEST(number(site.job("1.0"), "LastHoldReasonCode") == 1);
  BOOST_TEST(number(site.job("1.0"), "RemoteWallClockTime") == 60);
}

BOOST_AUTO_TEST_CASE(a_released_job_waits_until_its_last_run_is_dead) {
  pool site;
  site.host.scripts[{1, 0}] = {{.runs_for = 1h, .ignores_soft_kill = true}};
  site.submit("job_max_vacate_time = 30\nqueue");
  site.pass(1min);
  site.hold("1");
  site.release("1");
  site.pass(29s);
  BOOST_TEST(site.host.launches.size() == 1U);
  site.pass(2s);
  BOOST_TEST(site.host.launches.size() == 2U);
  BOOST_TEST(!site.host.ran_twice_at_once);
}

BOOST_AUTO_TEST_CASE(a_removed_job_leaves_once_its_processes_are_gone_or_by_force) {
  pool site;
  site.host.usual = {.runs_for = 24h, .ignores_soft_kill = true};
  site.submit("log = /log\nqueue 2");
  site.pass(1min);
  site.remove("1");
  site.pass(1min);
  BOOST_TEST(site.states() == "XX");
  BOOST_TEST(site.events("1.0") == "000 001");
  site.act(actors::job_action::force_remove, "1.1");
  site.settle();
  BOOST_TEST(site.states() == "X");
  BOOST_TEST(site.host.running() == 1U);
  site.pass(10min);
  BOOST_TEST(site.events("1.0") == "000 001 004 009");
  BOOST_TEST(site.history().size() == 2U);
}

BOOST_AUTO_TEST_CASE(a_command_at_any_step_of_a_run_leaves_a_sound_job) {
  for (int steps = 0; steps < 120; ++steps) {
    for (const auto action : {actors::job_action::hold, actors::job_action::remove}) {
      pool site("NUM_CPUS = 1");
      site.submit("log = /log\nshould_transfer_files = YES\nqueue 2");
      for (int step = 0; step < steps; ++step) site.step();
      const bool acted = site.act(action, "1.1").changed == 1;
      site.settle();
      site.release("1.1");
      site.drain();
      const std::string events = site.events("1.1");
      const bool removed = acted && action == actors::job_action::remove;
      BOOST_TEST(events.ends_with(removed ? "009" : "001 005"), "after " << steps << " steps: " << events);
      BOOST_TEST(site.history().size() == 2U);
      BOOST_TEST(is_at_rest(site));
    }
  }
}

BOOST_AUTO_TEST_CASE(leave_in_queue_keeps_an_ended_job_until_it_turns_false) {
  pool site;
  site.submit("leave_in_queue = true\nqueue 2\nleave_in_queue = time() - CompletionDate < 600\nqueue");
  site.pass(5min);
  site.remove("1.1");
  BOOST_TEST(site.states() == "CXC");
  site.pass(10min);
  BOOST_TEST(site.states() == "CX");
  site.edit("1.0", "LeaveJobInQueue", "false");
  site.act(actors::job_action::force_remove, "1.1");
  BOOST_TEST(site.states().empty());
}

BOOST_AUTO_TEST_CASE(retries_end_at_success_or_at_the_limit) {
  pool site;
  site.host.usual.exit_code = 1;
  site.host.scripts[{1, 0}] = {{.signal = SIGSEGV}, {.exit_code = 0}};
  site.submit("log = /log\nmax_retries = 2\nqueue 2");
  site.drain();
  BOOST_TEST(site.feed("1.0") == "submitted started requeued started terminated");
  BOOST_TEST(!site.job("1.0").contains("ExitSignal"));
  BOOST_TEST(site.events("1.1") == "000 001 004 001 004 001 005");
}

BOOST_AUTO_TEST_CASE(exit_policy_holds_and_periodic_policy_releases) {
  pool site;
  site.host.scripts[{1, 0}] = {{.exit_code = 2}};
  site.submit(R"(on_exit_hold = ExitCode != 0
                 on_exit_hold_reason = strcat("exit ", ExitCode)
                 on_exit_hold_subcode = 42
                 periodic_release = time() - EnteredCurrentStatus > 300
                 queue)");
  site.pass(4min);
  const classad::ad held = site.job("1.0");
  BOOST_TEST(text(held, "HoldReason") == "exit 2");
  BOOST_TEST(number(held, "HoldReasonCode") == 3);
  BOOST_TEST(number(held, "HoldReasonSubCode") == 42);
  site.drain();
  BOOST_TEST(number(site.job("1.0"), "ExitCode") == 0);
}

BOOST_AUTO_TEST_CASE(periodic_release_never_undoes_a_persons_hold) {
  pool site;
  site.submit("requirements = false\nperiodic_release = true\nqueue");
  site.hold("1");
  site.pass(1h);
  BOOST_TEST(site.states() == "H");
}

BOOST_AUTO_TEST_CASE(periodic_policy_sees_idle_jobs_and_the_current_run) {
  pool site("NUM_CPUS = 1");
  site.host.usual.runs_for = 24h;
  site.submit("periodic_remove = RemoteWallClockTime > 3600\nqueue");
  site.submit("periodic_hold = JobStatus == 1 && time() - QDate > 600\nqueue");
  site.pass(30min);
  BOOST_TEST(site.states() == "RH");
  site.pass(32min);
  BOOST_TEST(mentions(text(site.job("1.0"), "RemoveReason"),
                      "PeriodicRemove expression 'RemoteWallClockTime > 3600'"));
  BOOST_TEST(site.host.running() == 0U);
}

BOOST_AUTO_TEST_CASE(each_failure_to_start_has_its_hold_code) {
  using stage = process::start_stage;
  for (const auto& [where, code] : {std::pair{stage::execute, 6},
                                    {stage::output, 7},
                                    {stage::input, 8},
                                    {stage::input_files, 13},
                                    {stage::working_folder, 14}}) {
    pool site;
    site.host.usual.fails_at = where;
    site.submit("log = /log\nqueue");
    site.settle();
    BOOST_TEST(number(site.job("1.0"), "HoldReasonCode") == code);
    BOOST_TEST(site.events("1.0") == "000 012");
  }
}

BOOST_AUTO_TEST_CASE(trouble_with_files_holds_the_job_and_names_the_cause) {
  pool site;
  site.host.scripts[{1, 1}] = {{.output_missing = true}};
  site.host.scripts[{1, 2}] = {{.runs_for = 1h, .prints = "hello"}};
  site.submit(R"(should_transfer_files = YES
                 hold = true
                 transfer_input_files = $(file)
                 output = /out.$(Process)
                 stream_output = true
                 queue file in (/gone, /bin/sh, /bin/sh))");
  site.host.broken_paths = {{"/gone", ENOENT}, {"/out.2", ENOSPC}};
  site.release("1");
  site.settle();
  BOOST_TEST(number(site.job("1.0"), "HoldReasonCode") == 13);
  BOOST_TEST(mentions(text(site.job("1.0"), "HoldReason"), "/gone"));
  BOOST_TEST(number(site.job("1.1"), "HoldReasonCode") == 12);
  BOOST_TEST(number(site.job("1.2"), "HoldReasonCode") == 9);
  BOOST_TEST(is_at_rest(site));
}

BOOST_AUTO_TEST_CASE(a_job_ends_only_after_its_outputs_are_in_place) {
  pool site;
  site.host.input_chunks = 20;
  site.host.usual = {.runs_for = 1min, .output_chunks = 30};
  site.submit("should_transfer_files = YES\nqueue");
  site.pass(30s);
  site.host.files_hang = true;
  site.pass(31s);
  BOOST_TEST(site.sent<process::packed_output>() <= 5U);
  site.pass(2h);
  BOOST_TEST(site.states() == "R");
  site.host.files_hang = false;
  site.settle();
  BOOST_TEST(site.states().empty());
  BOOST_TEST((site.host.deliveries[{1, 0}]) == 1);
}

BOOST_AUTO_TEST_CASE(usage_reaches_the_ad_and_the_termination_event) {
  pool site;
  site.host.usual = {.runs_for = 100s, .uses = {.user_cpu_us = 65'000'000, .peak_memory_kib = 300'000}};
  site.submit("log = /log\nrequest_memory = 512\nqueue");
  site.drain();
  BOOST_TEST(number(site.job("1.0"), "RemoteUserCpu") == 65);
  BOOST_TEST(number(site.job("1.0"), "MemoryUsage") == 293);
  BOOST_TEST(mentions(site.host.file("/log"), "Usr 0 00:01:05"));
  BOOST_TEST(mentions(site.host.file("/log"), "293"));
}

BOOST_AUTO_TEST_CASE(match_macros_are_filled_in_or_hold_the_job) {
  pool site;
  site.submit("arguments = $$($(name))\nqueue name in (Cpus, NoSuchThing)");
  site.settle();
  BOOST_TEST(site.host.launches.at(0).order.arguments.at(1) == "1");
  BOOST_TEST(mentions(text(site.job("1.1"), "HoldReason"), "NoSuchThing"));
}

BOOST_AUTO_TEST_SUITE_END()
