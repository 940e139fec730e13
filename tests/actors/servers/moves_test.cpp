#include <fmt/format.h>

#include "actors/protocol/server_messages.hpp"
#include "actors/queue/move/departure_desk.hpp"
#include "tests/actors/servers/two_servers.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(moves)

/// How many jobs that server could run or change.
std::size_t live_jobs(pool& server) {
  return static_cast<std::size_t>(std::ranges::count_if(
      server.queue(), [](const classad::ad& job) { return !job.contains("MovingTo"); }));
}

BOOST_FIXTURE_TEST_CASE(a_job_keeps_its_id_and_runs_at_its_new_server, two_servers) {
  const int cluster = east.submit("hold = true\nlog = /log\n+Colour = \"red\"\nqueue 2");
  const auto began = east.now();
  const std::string global_id = text(east.job("100.1"), "GlobalJobId");
  BOOST_TEST(move(east, cluster, west, 1).changed == 1);
  BOOST_TEST((east.now() - began) / 1ms == 0);
  BOOST_TEST(east.states() == "H");
  BOOST_TEST(text(west.job("100.1"), "Colour") == "red");
  BOOST_TEST(text(west.job("100.1"), "GlobalJobId") == global_id);
  BOOST_TEST(east.history().empty());

  west.release("100");
  west.drain();
  BOOST_TEST(west.events("100.1") == "013 001 005");
  BOOST_TEST(west.feed("100.1") == "moved_in released started terminated");
}

BOOST_FIXTURE_TEST_CASE(running_jobs_stay, two_servers) {
  manager.host.usual.runs_for = 1h;
  const int cluster = east.submit("queue 6");
  east.pass(1min);
  const auto moved = move(east, cluster, west);
  BOOST_TEST(moved.matched == 6);
  BOOST_TEST(moved.changed == 2);
  BOOST_TEST(east.states() == "RRRR");
  east.drain();
  west.drain();
  BOOST_TEST(manager.host.launches.size() == 6U);
}

BOOST_FIXTURE_TEST_CASE(only_the_owner_and_admins_move_a_job, two_servers) {
  const int cluster = east.submit(held_job);
  east.user = {"bob"};
  BOOST_TEST(move(east, cluster, west).denied == 1);
  east.user = {"root", true};
  BOOST_TEST(move(east, cluster, west).changed == 1);
  BOOST_TEST(text(west.job("100.0"), "Owner") == "ada");
}

BOOST_FIXTURE_TEST_CASE(jobs_go_round_and_come_home, two_servers) {
  pool& north = add_server(net, "north", "SCHEDD_INDEX = 5");
  const int cluster = east.submit("hold = true\nqueue 3");
  for (int round = 0; round < 2; ++round) {
    BOOST_TEST(move(east, cluster, west).changed == 3);
    BOOST_TEST(move(west, cluster, north).changed == 3);
    BOOST_TEST(move(north, cluster, east).changed == 3);
  }
  east.cut_power();
  BOOST_TEST(east.states() + '|' + west.states() + '|' + north.states() == "HHH||");
  BOOST_TEST(!east.job("100.0").contains("HomeServerNode"));
}

BOOST_FIXTURE_TEST_CASE(a_job_that_could_not_run_there_stays, two_servers) {
  const int cluster = east.submit("initialdir = /tmp\nhold = true\nqueue");
  west.host.broken_paths["/tmp"] = ENOENT;
  const std::string cause = refusal_of([&] { move(east, cluster, west); });
  BOOST_TEST(mentions(cause, "/tmp"), cause);
  BOOST_TEST(west.states().empty());
  BOOST_TEST(east.release("100").changed == 1);
  east.drain();
}

BOOST_FIXTURE_TEST_CASE(another_domain_is_refused, two_servers) {
  pool& abroad = add_server(net, "abroad", "SCHEDD_INDEX = 5\nUID_DOMAIN = elsewhere.org");
  const int cluster = east.submit(held_job);
  BOOST_TEST(mentions(refusal_of([&] { move(east, cluster, abroad); }), "UID_DOMAIN elsewhere.org"));
  BOOST_TEST(live_jobs(east) == 1U);
}

BOOST_FIXTURE_TEST_CASE(a_server_that_is_down_freezes_nothing, two_servers) {
  const int cluster = east.submit(held_job);
  west.power_off();
  BOOST_TEST(mentions(refusal_of([&] { move(east, cluster, west); }), "west@example.org does not answer"));
  BOOST_TEST(live_jobs(east) == 1U);
}

BOOST_FIXTURE_TEST_CASE(a_frozen_job_neither_runs_nor_changes, two_servers) {
  const int cluster = east.submit(held_job);
  east.ask(actors::names::server, order(east, cluster, west));
  east.expect<actors::job_parcel>();
  west.power_off();
  east.cut_power();
  BOOST_TEST(east.release("100").moving == 1);
  BOOST_TEST(east.remove("all").changed == 0);
  west.restart();
  west.pass(5min);
  BOOST_TEST(east.states() + '|' + west.states() == "|H");
}

BOOST_FIXTURE_TEST_CASE(many_jobs_travel_in_several_parcels, two_servers) {
  const int cluster = east.submit("hold = true\nqueue 5000");
  BOOST_TEST(move(east, cluster, west).changed == 5000);
  BOOST_TEST(east.sent<actors::job_parcel>() > 5000 / actors::queue::departure_desk::most_parcel_jobs);
  west.cut_power();
  BOOST_TEST(west.remove("100").changed == 5000);
  BOOST_TEST(east.states().empty());
}

BOOST_FIXTURE_TEST_CASE(large_jobs_make_small_parcels, two_servers) {
  constexpr std::size_t third = actors::queue::departure_desk::most_parcel_bytes / 3;
  auto request = east.expand("hold = true\nqueue 4");
  for (classad::ad& job : request.jobs) job.set("Large", std::string(third, 'x'));
  const int cluster = east.call<actors::jobs_submitted>(request).cluster;
  const auto ticket = east.ask(actors::names::server, order(east, cluster, west));
  BOOST_TEST(east.expect<actors::job_parcel>().jobs.size() == 3U);
  BOOST_TEST(east.await_answer(ticket).get<actors::jobs_changed>()->results.at(0).changed == 4);
}

BOOST_FIXTURE_TEST_CASE(only_a_few_parcels_are_frozen_for_a_server_that_gives_no_verdict, two_servers) {
  constexpr std::size_t most = actors::queue::departure_desk::parcels_under_way;
  for (std::size_t cluster = 0; cluster < most + 3; ++cluster) east.submit(held_job);
  west.filters.emplace_back([](const actors::address&, const actors::envelope& mail) {
    return !mail.content.get<actors::parcel_verdict>();
  });
  const auto ticket = east.ask(actors::names::server, actors::move_jobs{east.user, {{}}, west.id(), "west"});
  east.pass(1s);
  // The job that closes the last parcel, being of the next cluster, makes one more.
  BOOST_TEST(live_jobs(east) == 2U);
  west.filters.clear();
  east.await_answer(ticket);
  BOOST_TEST(west.queue().size() == most + 3);
}

BOOST_FIXTURE_TEST_CASE(jobs_named_one_by_one_share_a_parcel, two_servers) {
  const int cluster = east.submit("hold = true\nqueue 50");
  actors::move_jobs named = order(east, cluster, west, 7);
  for (int proc = 0; proc < 50; ++proc) named.select.push_back({.id = actors::id_pattern{cluster, proc}});
  east.call<actors::jobs_changed>(named);
  BOOST_TEST(east.sent<actors::job_parcel>() == 1U);
  BOOST_TEST(west.queue().size() == 50U);
}

/// Returns whether the move had been answered before the fault.
bool move_with_fault(int steps, const std::function<void(two_servers&)>& fault) {
  two_servers site;
  const int cluster = site.east.submit("log = /log\nrequirements = MY.Go =?= true\nqueue 2");
  // A move of nothing links the two, so that every step below is the move's own.
  two_servers::move(site.east, cluster + 1, site.west);
  site.east.settle();
  const auto ticket = site.east.ask(actors::names::server, two_servers::order(site.east, cluster, site.west));
  for (int step = 0; step < steps; ++step) site.east.step();
  const bool answered = site.east.answer(ticket) != nullptr;
  fault(site);

  // Each side comes back without the other.
  site.net.cut(site.east, site.west);
  site.east.pass(2s);
  BOOST_TEST(live_jobs(site.east) + live_jobs(site.west) <= 2U);
  if (answered) BOOST_TEST(live_jobs(site.west) == 2U);
  site.net.restore(site.east, site.west);
  site.east.pass(2min);

  BOOST_TEST(site.east.queue().size() + site.west.queue().size() == 2U);
  BOOST_TEST(site.east.edit("100", "Go", "true").changed + site.west.edit("100", "Go", "true").changed == 2);
  site.east.pass(10s);
  BOOST_TEST(site.manager.host.launches.size() == 2U);
  BOOST_TEST(site.east.history().size() + site.west.history().size() == 2U);
  BOOST_TEST(site.east.actors_named("courier/") + site.west.actors_named("arrival/") == 0U);
  return answered;
}

BOOST_AUTO_TEST_CASE(a_crash_of_either_side_at_any_step_leaves_one_owner) {
  for (const unsynced fate : {unsynced::lost, unsynced::written}) {
    const std::function<void(two_servers&)> faults[] = {
        [=](two_servers& site) { site.east.cut_power(fate); },
        [=](two_servers& site) { site.west.cut_power(fate); },
        [=](two_servers& site) { site.east.crash(role::schedd, fate); },
        [=](two_servers& site) { site.west.crash(role::schedd, fate); },
        [=](two_servers& site) {
          site.east.cut_power(fate);
          site.west.cut_power(fate);
        },
    };
    for (const auto& fault : faults) {
      bool answered = false;
      for (int steps = 0; !answered; ++steps) {
        BOOST_TEST_REQUIRE(steps < 500);
        BOOST_TEST_CONTEXT(
            fmt::format("fault {}, fate {}, step {}", &fault - faults, static_cast<int>(fate), steps)) {
          answered = move_with_fault(steps, fault);
        }
      }
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
