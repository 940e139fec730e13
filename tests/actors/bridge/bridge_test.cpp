#include <fmt/format.h>

#include <boost/test/unit_test.hpp>

#include "actors/bridge/errands.hpp"
#include "actors/queue/grid/hand_over.hpp"
#include "tests/actors/bridge/fake_system.hpp"
#include "tests/actors/pool/checks.hpp"

using namespace troupe;
using namespace troupe::testing;
using bridge::step;

namespace {

std::string starts(const bridged_pool& site) {
  return fmt::to_string(fmt::join(site.remote.started, " "));
}

/// Runs `story` up to each of its steps in turn, until the queue is empty, and crashes there.
void crash_at_every_step(const std::function<void(bridged_pool&)>& story,
                         const std::function<void(bridged_pool&)>& check) {
  for (const unsynced commits : {unsynced::lost, unsynced::written}) {
    int steps = 0;
    for (bool finished = false; !finished; ++steps) {
      BOOST_TEST_CONTEXT("crash after " << steps << " steps") {
        bridged_pool site("DAEMON_LIST = MASTER SCHEDD COLLECTOR");
        site.remote.runs_for = 3s;
        story(site);
        for (int taken = 0; taken < steps; ++taken) site.advance();
        finished = !site.calls[step::forget].empty() && site.remote.jobs.empty() &&
                   site.now() > site.calls[step::forget].back().when;
        site.cut_power(commits);
        site.end_calls();
        site.run_for(15s);
        BOOST_TEST_REQUIRE(site.states() == "");
        BOOST_TEST(site.remote.jobs.empty());
        BOOST_TEST(!site.remote.forgot_a_running_job);
        check(site);
      }
    }
    BOOST_TEST(steps > 15);
  }
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_job_goes_there_and_its_exit_code_comes_back) {
  bridged_pool site;
  site.remote.runs_for = 1min;
  site.submit_grid("queue 2");
  site.run_for(10s);
  BOOST_TEST(site.states() == "RR");
  BOOST_TEST(text(site.job("1.1"), "GridJobId") == "batch slurm r1.1");
  BOOST_TEST(text(site.job("1.1"), "GridJobStatus") == "RUNNING");
  site.run_for(2min);
  BOOST_TEST(site.states() == "");
  BOOST_TEST(number(site.job("1.1"), "ExitCode") == 1);
  BOOST_TEST(site.events("1.1") == "000 001 005");
  BOOST_TEST(site.host.launches.empty());
}

BOOST_AUTO_TEST_CASE(one_user_has_only_so_many_calls_under_way) {
  constexpr std::size_t most = bridge::errands::most_calls_of_an_owner;
  pool site;
  site.host.usual.runs_for = 1min;
  const auto submit_to = [&](std::size_t port) {
    site.submit(fmt::format("universe = grid\ngrid_resource = troupe https://localhost:{}\nqueue", port));
  };
  for (std::size_t port = 1; port <= most + 5; ++port) submit_to(port);
  site.user = {"bo"};
  submit_to(1);
  site.pass(1s);
  BOOST_TEST(site.host.running() == most + 1);
  site.pass(1min);
  BOOST_TEST(site.host.launches.size() >= most + 6);
}

BOOST_AUTO_TEST_CASE(a_job_that_was_edited_to_need_a_container_is_not_handed_over) {
  bridged_pool site;
  site.submit_grid("hold = true\nqueue");
  site.edit("1", "SingularityImage", R"("/images/tools.sif")");
  site.release("1");
  site.run_for(10s);
  BOOST_TEST(site.states() == "H");
  BOOST_TEST(text(site.job("1.0"), "HoldReason") ==
             "Since an edit, the job asks for a container, which the grid universe cannot give");
  BOOST_TEST(starts(site) == "");
}

BOOST_AUTO_TEST_CASE(a_crash_at_any_step_hands_each_job_over_once) {
  crash_at_every_step([](bridged_pool& site) { site.submit_grid("queue 2"); },
                      [](bridged_pool& site) {
                        BOOST_TEST(starts(site) == "1.0 1.1");
                        BOOST_TEST(number(site.job("1.1"), "ExitCode") == 1);
                        BOOST_TEST(site.events("1.1") == "000 001 005");
                      });
}

BOOST_AUTO_TEST_CASE(a_crash_at_any_step_of_a_removal_still_cancels) {
  crash_at_every_step(
      [](bridged_pool& site) {
        site.remote.runs_for = 1h;
        site.submit_grid("queue");
        site.run_for(4s);
        site.remove("1");
      },
      [](bridged_pool& site) {
        BOOST_TEST(starts(site) == "1.0");
        BOOST_TEST(site.events("1.0") == "000 001 004 009");
      });
}

BOOST_AUTO_TEST_CASE(a_removal_at_any_step_leaves_nothing_behind) {
  for (int steps = 0; steps < 40; ++steps) {
    bridged_pool site;
    site.remote.runs_for = 1h;
    site.submit_grid("queue");
    for (int taken = 0; taken < steps; ++taken) site.advance();
    site.remove("1");
    if (steps % 2 == 1) site.act(actors::job_action::force_remove, "1");
    site.run_for(10s);
    BOOST_TEST(site.states() == "", steps);
    BOOST_TEST(site.remote.jobs.empty(), steps);
    BOOST_TEST(!site.remote.forgot_a_running_job, steps);
  }
}

BOOST_AUTO_TEST_CASE(a_start_whose_answer_is_lost_is_found_and_not_repeated) {
  bridged_pool site;
  site.remote.loses_next_answer = true;
  site.submit_grid("queue 3");
  site.run_for(1min);
  BOOST_TEST(starts(site) == "1.0 1.1 1.2");
  BOOST_TEST(site.states() == "");
}

BOOST_AUTO_TEST_CASE(a_burst_of_endings_delays_no_start) {
  bridged_pool site("GRIDMANAGER_MAX_SUBMITTED_JOBS_PER_RESOURCE = 200");
  site.stalled = {step::collect};
  site.submit_grid("queue 200");
  site.run_for(20s);
  const auto asked = site.now();
  site.submit_grid("queue 200");
  while (site.remote.started.size() < 400 && site.now() == asked) site.advance();
  BOOST_TEST(site.remote.started.size() == 400U);
  BOOST_TEST(site.history().empty());
  site.stalled = {};
  site.run_for(20s);
  BOOST_TEST(site.history().size() == 400U);
}

BOOST_AUTO_TEST_CASE(hanging_starts_delay_no_ending) {
  bridged_pool site;
  site.submit_grid("queue");
  site.run_for(1s);
  site.stalled = {step::start};
  site.submit_grid("queue");
  site.run_for(20s);
  BOOST_TEST(site.states() == "I");
}

BOOST_AUTO_TEST_CASE(one_status_call_covers_all_jobs_and_grows_rare) {
  bridged_pool site;
  site.remote.runs_for = 1h;
  site.submit_grid("queue 120");
  site.run_for(10min);
  const auto& surveys = site.calls[step::survey];
  for (const auto& each : surveys) BOOST_TEST(each.jobs == 120U);
  BOOST_TEST((surveys.back().when - surveys[surveys.size() - 2].when == 60s));
  BOOST_TEST(surveys.size() < 30U);
}

BOOST_AUTO_TEST_CASE(it_backs_off_while_the_system_is_down_or_full) {
  for (bool fake_system::*fault : {&fake_system::down, &fake_system::full}) {
    bridged_pool site;
    site.remote.*fault = true;
    site.submit_grid("queue 3");
    site.run_for(20min);
    BOOST_TEST(site.states() == "III");
    BOOST_TEST(site.calls[step::start].size() < 14U);
    BOOST_TEST(site.calls[step::survey].size() < 14U);
    BOOST_TEST(site.job("1.2").string("GridResourceUnavailableReason").has_value());
    site.remote.*fault = false;
    site.run_for(6min);
    BOOST_TEST(starts(site) == "1.0 1.1 1.2");
    BOOST_TEST(site.states() == "");
    BOOST_TEST(!site.job("1.2").string("GridResourceUnavailableReason").has_value());
  }
}

BOOST_AUTO_TEST_CASE(a_job_does_not_vanish_because_the_system_is_down) {
  bridged_pool site;
  site.submit_grid("queue");
  site.run_for(3s);
  site.remote.down = true;
  site.run_for(20min);
  BOOST_TEST(site.states() == "R");
}

BOOST_AUTO_TEST_CASE(a_refused_job_is_held_with_the_cause) {
  bridged_pool site;
  site.remote.refusal = "no such partition";
  site.submit_grid("queue");
  site.run_for(1s);
  BOOST_TEST(text(site.job("1.0"), "HoldReason") == "no such partition");
  site.remote.refusal.clear();
  site.release("1");
  site.run_for(20s);
  BOOST_TEST(site.events("1.0") == "000 012 013 001 005");
}

BOOST_AUTO_TEST_CASE(a_vanished_job_is_held_once_its_result_has_had_time_to_show) {
  bridged_pool site;
  site.remote.runs_for = 1h;
  site.submit_grid("queue");
  site.run_for(5s);
  site.remote.jobs.clear();
  site.run_for(1min);
  BOOST_TEST(site.states() == "R");
  site.run_for(2min);
  BOOST_TEST(text(site.job("1.0"), "HoldReason") == "it has vanished");
  BOOST_TEST(starts(site) == "1.0");
}

BOOST_AUTO_TEST_CASE(a_quick_hold_and_release_ends_one_run_before_the_next) {
  bridged_pool site;
  site.remote.runs_for = 1h;
  site.submit_grid("queue");
  site.run_for(5s);
  site.hold("1");
  site.release("1");
  for (const auto end = site.now() + 20s; site.now() < end; site.advance())
    BOOST_TEST(site.remote.jobs.size() <= 1U);
  BOOST_TEST(starts(site) == "1.0 1.0");
  BOOST_TEST(site.states() == "R");
}

BOOST_AUTO_TEST_CASE(the_cap_admits_jobs_by_priority_and_policy_applies) {
  bridged_pool site("GRIDMANAGER_MAX_SUBMITTED_JOBS_PER_RESOURCE = 1");
  site.submit_grid("priority = $(Process)\nmax_retries = 1\nsuccess_exit_code = 2\nqueue 3");
  site.run_for(3s);
  BOOST_TEST(site.states() == "IIR");
  site.run_for(2min);
  BOOST_TEST(site.states() == "");
  BOOST_TEST(std::ranges::count(site.remote.started, "1.2") == 1);
  BOOST_TEST(std::ranges::count(site.remote.started, "1.1") == 2);
}

BOOST_AUTO_TEST_CASE(each_user_and_system_has_a_bridge) {
  bridged_pool site;
  site.submit_grid("queue\ngrid_resource = SLURM\nqueue\ngrid_resource = troupe https://a:1\nqueue");
  site.user = {"bob"};
  site.submit_grid("queue");
  site.run_for(1s);
  BOOST_TEST(site.actors_named("bridge/") == 3U);
}

BOOST_AUTO_TEST_CASE(a_cluster_has_grid_jobs_alone_or_none) {
  bridged_pool site;
  const auto mixed = [&] { site.submit("queue\nuniverse = grid\ngrid_resource = batch slurm\nqueue"); };
  BOOST_TEST(mentions(refusal_of(mixed), "cannot share a cluster"));
}

BOOST_AUTO_TEST_CASE(an_edit_cannot_lose_a_job) {
  bridged_pool site;
  site.submit_grid("queue");
  site.run_for(1s);
  BOOST_TEST(mentions(refusal_of([&] { site.edit("1", "GridHandOver", "1"); }), "cannot be edited"));
  BOOST_TEST(mentions(refusal_of([&] { site.edit("1", "GridResource", R"("batch lsf")"); }), "LSF"));
  site.edit("1", "GridResource", R"("troupe https://a:1")");
  site.cut_power();
  site.end_calls();
  site.run_for(20s);
  BOOST_TEST(text(site.job("1.0"), "GridJobId") == "batch slurm r1.0");
  BOOST_TEST(starts(site) == "1.0");
}

BOOST_AUTO_TEST_CASE(the_stored_hand_over_keeps_any_text) {
  const actors::queue::grid_hand_over kept{
      "t", "batch slurm", "/a 'b'\n", "", {{actors::grid_ending::kind::held, 12, ""}}};
  const auto read = actors::queue::grid_hand_over::read(kept.as_attribute());
  BOOST_TEST(read.value().folder == kept.folder);
  BOOST_TEST(read.value().ending.value().number == 12);
  BOOST_TEST(!actors::queue::grid_hand_over::read({{"GridHandOver", "'a"}}).has_value());
}

BOOST_AUTO_TEST_CASE(a_machine_without_claims_stops_its_node) {
  pool site("STARTD_NOCLAIM_SHUTDOWN = 100");
  site.host.usual.runs_for = 1h;
  site.pass(90s);
  site.submit("queue");
  site.pass(1h + 90s);
  BOOST_TEST(!site.ended.has_value());
  site.pass(20s);
  BOOST_TEST(site.ended.value_or("running") == "");
}
