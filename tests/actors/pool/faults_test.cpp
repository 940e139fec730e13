#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <random>

#include "tests/actors/pool/checks.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(faults)

/// Each job is in history once, has ended once in its log and in the feed, and never ran twice at once.
void check_all_ended_once(pool& site, int count) {
  BOOST_TEST(site.history().size() == static_cast<std::size_t>(count));
  BOOST_TEST(is_at_rest(site));
  BOOST_TEST(!site.host.ran_twice_at_once);
  for (int proc = 0; proc < count; ++proc) {
    const std::string id = fmt::format("{}.{}", number(site.history().at(0), "ClusterId"), proc);
    const std::string events = site.events(id);
    BOOST_TEST(events.rfind("000") == 0U, id << ": " << events);
    BOOST_TEST(events.find("001 005") == events.size() - 7, id << ": " << events);
    const std::string feed = site.feed(id);
    BOOST_TEST(feed.ends_with("terminated"), id << ": " << feed);
    BOOST_TEST(feed.find("terminated") == feed.rfind("terminated"), id << ": " << feed);
  }
}

BOOST_AUTO_TEST_CASE(a_crash_at_any_step_loses_and_repeats_nothing) {
  const std::function<void(pool&)> crashes[] = {
      [](pool& site) { site.cut_power(unsynced::lost); },
      [](pool& site) { site.cut_power(unsynced::written); },
      [](pool& site) { site.crash(role::schedd, unsynced::lost); },
      [](pool& site) { site.crash(role::schedd, unsynced::written); },
  };
  for (int steps = 0; steps < 150; ++steps) {
    for (const auto& crash : crashes) {
      BOOST_TEST_CONTEXT("crash " << &crash - crashes << " after " << steps << " steps") {
        pool site("NUM_CPUS = 1");
        site.settle();
        auto request = site.expand("log = /log\nshould_transfer_files = YES\nqueue 2");
        request.idempotency_key = "once";
        site.ask(actors::names::server, request);
        for (int step = 0; step < steps; ++step) site.step();
        crash(site);
        site.pass(2s);
        site.call<actors::jobs_submitted>(request);
        site.pass(5min);
        BOOST_TEST(site.states().empty());
        check_all_ended_once(site, 2);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(losing_a_fifth_of_the_messages_between_roles_only_delays_jobs) {
  const auto role_of = [](std::string_view name) {
    if (name == "machine" || name.starts_with("slot/")) return role::startd;
    if (name == "collector") return role::collector;
    if (name == "negotiator" || name == "accountant" || name.starts_with("group/")) return role::negotiator;
    return role::schedd;
  };
  for (unsigned seed = 1; seed <= 20; ++seed) {
    BOOST_TEST_CONTEXT("seed " << seed) {
      pool site("NUM_CPUS = 3");
      site.host.input_chunks = 6;
      site.host.usual = {.runs_for = 20min, .output_chunks = 6, .prints = "text"};
      site.submit(
          "log = /log\nshould_transfer_files = YES\noutput = /out.$(Process)\nstream_output = true\nqueue 8");
      site.filters.emplace_back(
          [&, dice = std::mt19937(seed)](const actors::address& to, const actors::envelope& mail) mutable {
            return role_of(to.name) == role_of(mail.from.name) || dice() % 5 != 0;
          });
      site.drain();
      site.filters.clear();
      check_all_ended_once(site, 8);
      BOOST_TEST(site.host.file("/out.7") == "text");
      BOOST_TEST((site.host.deliveries[{1, 7}]) == 1);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_result_waits_in_its_slot_for_the_server) {
  pool site;
  site.host.usual = {.runs_for = 1min, .exit_code = 3, .output_chunks = 9};
  site.submit("log = /log\nshould_transfer_files = YES\nqueue");
  site.expect<process::packed_output>();
  site.crash(role::schedd);
  site.expect<actors::claim_resumed>();
  site.drain();
  BOOST_TEST(site.host.launches.size() == 1U);
  BOOST_TEST(number(site.job("1.0"), "ExitCode") == 3);
  check_all_ended_once(site, 1);
}

BOOST_AUTO_TEST_CASE(a_silent_slot_kills_its_job_before_the_server_gives_up) {
  pool site;
  site.host.scripts[{1, 0}] = {{.runs_for = 24h}};
  site.submit("log = /log\njob_lease_duration = 300\nqueue");
  site.pass(1h);
  BOOST_TEST(site.host.running() == 1U);
  site.drop<actors::heartbeat>(1000);
  site.drop<actors::claim_ended>();
  site.run_until([&] { return site.host.running() == 0; });
  BOOST_TEST(site.states() == "R");
  site.pass(1min);
  BOOST_TEST(site.events("1.0") == "000 001 004 001 005");
}

BOOST_AUTO_TEST_CASE(a_power_cut_costs_no_wait_for_the_lease) {
  pool site;
  site.host.scripts[{1, 0}] = {{.runs_for = 24h}};
  site.submit("log = /log\nqueue");
  site.pass(1h);
  site.cut_power();
  site.pass(10s);
  BOOST_TEST(site.events("1.0") == "000 001 004 001 005");
}

BOOST_AUTO_TEST_CASE(running_jobs_do_not_notice_the_managers_roles_crash) {
  pool site("NUM_CPUS = 2");
  site.host.usual.runs_for = 10min;
  site.submit("log = /log\nqueue");
  site.pass(1min);
  site.crash(role::collector);
  site.crash(role::negotiator);
  site.submit("queue");
  site.pass(3min);
  BOOST_TEST(site.states() == "RR");
  site.drain();
  BOOST_TEST(site.events("1.0") == "000 001 005");
}

BOOST_AUTO_TEST_CASE(a_killed_keeper_or_machine_costs_the_run_but_no_retry) {
  const std::function<void(pool&)> faults[] = {[](pool& site) { site.host.kill_keepers(); },
                                               [](pool& site) { site.crash(role::startd); }};
  for (const auto& fault : faults) {
    pool site;
    site.host.scripts[{1, 0}] = {{.runs_for = 24h}};
    site.submit("log = /log\nqueue");
    site.pass(1min);
    fault(site);
    site.drain();
    BOOST_TEST(number(site.job("1.0"), "NumJobCompletions") == 1);
    check_all_ended_once(site, 1);
  }
}

BOOST_AUTO_TEST_CASE(a_clean_stop_evicts_softly_and_syncs_the_logs) {
  pool site("NUM_CPUS = 1");
  site.host.scripts[{1, 0}] = {{.runs_for = 24h}};
  site.submit("log = /log\nqueue 2");
  site.pass(1min);
  const auto asked = site.now();
  site.stop();
  BOOST_TEST((site.now() == asked));
  site.host.cut_power();
  BOOST_TEST(site.host.signals.size() == 1U);
  BOOST_TEST(site.events("1.0") == "000 001 004");
  site.restart();
  site.drain();
  check_all_ended_once(site, 2);
}

BOOST_AUTO_TEST_SUITE_END()
