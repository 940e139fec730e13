// The faults that seeds have found, each at its smallest. A seed's story changes with the product; these do
// not.
#include <boost/test/unit_test.hpp>

#include "actors/protocol/collector_messages.hpp"
#include "actors/protocol/node_messages.hpp"
#include "actors/protocol/order_messages.hpp"
#include "actors/protocol/server_messages.hpp"
#include "tests/actors/link/small_pool.hpp"
#include "tests/actors/servers/two_servers.hpp"
#include "tests/actors/workflow/workflow_folder.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_CASE(streamed_output_outlives_a_power_cut_of_the_server) {
  small_pool site;
  site.worker.host.usual = {.runs_for = 1min, .prints = "hello"};
  site.submit.submit("should_transfer_files = YES\noutput = /out\nstream_output = true\nqueue");
  site.submit.pass(10s);
  site.submit.cut_power();
  site.submit.drain();
  BOOST_TEST(site.worker.host.launches.size() == 1U);
  BOOST_TEST(site.submit.host.file("/out") == "hello");
}

BOOST_FIXTURE_TEST_CASE(a_detour_through_the_broker_ends_with_its_cause, managed_pool) {
  // One server's name is below the worker's and one above, so each end gets to choose the connection.
  pool& worker = net.add("worker", "STARTD", private_in("lab"), {.site = "lab"});
  worker.host.usual.runs_for = 10min;
  int index = 0;
  for (const char* name : {"submit", "yonder"}) {
    pool& submit = net.add(name, "SCHEDD", private_in("lab") + fmt::format("SCHEDD_INDEX = {}", ++index),
                           {.site = "lab"});
    net.stall(submit, worker);
    submit.submit(job_with_files);
    submit.pass(3min);
    BOOST_TEST(link_between(submit, worker) == "relay");
    net.restore(submit, worker);
    submit.pass(1min);
    BOOST_TEST(link_between(submit, worker) == "same-network");
    submit.drain();
    BOOST_TEST(submit.feed(fmt::format("{}.0", index)) == "submitted started terminated");
  }
}

BOOST_FIXTURE_TEST_CASE(a_move_is_not_refused_for_a_lost_file_helper, two_servers) {
  const int cluster = east.submit(held_job);
  west.host.files_hang = true;
  const auto ticket = east.ask(actors::names::server, order(east, cluster, west));
  east.settle();
  west.host.kill_file_helpers(false);
  west.host.files_hang = false;
  east.await_answer(ticket);
  BOOST_TEST(east.states() + '|' + west.states() == "|H");
}

BOOST_AUTO_TEST_CASE(a_new_negotiator_counts_the_jobs_of_a_server_that_is_down) {
  for (const std::string scarce : {"concurrency_limits = licence\n", "accounting_group = lab\n"}) {
    network net(network::links::clear);
    pool& manager = net.add("manager", "COLLECTOR NEGOTIATOR",
                            "LICENCE_LIMIT = 1\nGROUP_NAMES = lab\nGROUP_QUOTA_lab = 1");
    pool& worker = net.add("worker", "STARTD");
    pool& east = add_server(net, "east", "SCHEDD_INDEX = 1");
    pool& west = add_server(net, "west", "SCHEDD_INDEX = 2");
    worker.host.usual.runs_for = 10min;
    east.submit(scarce + "queue");
    east.pass(10s);
    west.submit(scarce + "queue");
    east.power_off();
    manager.cut_power();
    west.pass(5min);
    BOOST_TEST(west.states() == "I");

    east.restart();
    west.drain();
    BOOST_TEST(worker.host.launches.size() == 2U);
  }
}

BOOST_AUTO_TEST_CASE(a_job_that_is_being_evicted_counts_though_its_slot_is_out_of_sight) {
  pool site(
      "LICENCE_LIMIT = 1\nNUM_CPUS = 4\nMachineMaxVacateTime = 30\nPREEMPT = TARGET.ProcId == 0 && "
      "TARGET.NumJobStarts < 2");
  site.host.usual = {.runs_for = 1h, .ignores_soft_kill = true};
  site.settle();
  site.drop<actors::offer_changed>(1000);
  site.submit("concurrency_limits = licence\nqueue 2");
  BOOST_TEST(!site.run_until([&] { return site.host.running() > 1; }, 2min));
  BOOST_TEST(site.host.launches.size() >= 2U);
}

BOOST_AUTO_TEST_CASE(a_role_that_fails_or_is_silent_does_not_stop_a_restart) {
  for (const role silent : {role::negotiator, role::startd}) {
    for (const bool fails : {true, false}) {
      pool site;
      site.settle();
      site.filters.emplace_back([silent](const actors::address&, const actors::envelope& mail) {
        if (silent == role::negotiator) return !mail.content.get<actors::role_stopped>();
        return !mail.content.get<actors::handed_over>() || mail.from.name != actors::names::machine;
      });
      site.begin_upgrade();
      site.pass(1s);
      BOOST_TEST(!site.ended);
      if (fails) site.crash(silent);
      BOOST_TEST(site.run_until([&] { return site.ended.has_value(); }, fails ? 1s : 5min));
    }
  }
}

BOOST_AUTO_TEST_CASE(an_event_that_equals_one_before_a_restart_is_not_taken_for_it) {
  pool site;
  site.submit("log = /log\nrequirements = false\nqueue");
  site.hold("1.0");
  site.release("1.0");
  site.stop();
  site.restart();
  site.host.files_hang = true;
  site.hold("1.0");
  site.cut_power();
  site.host.files_hang = false;
  site.pass(10s);
  BOOST_TEST(site.events("1.0") == "000 012 013 012");
}

BOOST_AUTO_TEST_CASE(an_event_that_equals_one_before_a_slow_commit_is_not_taken_for_it) {
  pool site;
  site.submit("log = /log\nrequirements = false\nqueue");
  site.hold("1.0");
  site.release("1.0");
  site.disk_stalled = true;
  site.ask(actors::names::server, actors::change_jobs{.by = site.user,
                                                      .action = actors::job_action::hold,
                                                      .select = {{.id = actors::id_pattern{1}}}});
  site.pass(10s);
  site.host.files_hang = true;
  site.disk_stalled = false;
  site.settle();
  site.cut_power();
  site.host.files_hang = false;
  site.pass(10s);
  BOOST_TEST(site.events("1.0") == "000 012 013 012");
}

BOOST_FIXTURE_TEST_CASE(an_edit_does_not_shorten_the_lease_of_a_running_job, small_pool) {
  pool& spare = net.add("spare", "STARTD", "START = TARGET.NumJobStarts > 0");
  spare.host.usual.runs_for = 10min;
  start_job(submit, worker);
  submit.edit("1.0", "JobLeaseDuration", "20");
  net.stall(submit, worker);
  net.stall(manager, worker);
  submit.crash(role::schedd);
  BOOST_TEST(submit.run_until([&] { return spare.host.running() == 1; }, 10min));
  BOOST_TEST(worker.host.running() == 0U);
}

BOOST_AUTO_TEST_CASE(a_job_counts_against_max_jobs_running_until_it_is_gone) {
  pool site("MAX_JOBS_RUNNING = 1\nMachineMaxVacateTime = 300");
  site.host.usual = {.runs_for = 1h, .ignores_soft_kill = true};
  site.submit("queue 2");
  site.settle();
  site.act(actors::job_action::vacate, "1.0");
  BOOST_TEST(!site.run_until([&] { return site.host.running() > 1; }, 10min));
  site.drain();
  BOOST_TEST(site.host.launches.size() == 3U);
}

BOOST_FIXTURE_TEST_CASE(a_workflow_moves_on_only_once_its_jobs_have_arrived, two_servers) {
  const workflow_folder folder;
  manager.host.usual.runs_for = 1min;
  const int workflow = east.submit(folder.describe(jobs("A")));
  east.pass(1s);
  east.hold("all");
  east.pass(1s);
  east.filters.emplace_back([workflow](const actors::address&, const actors::envelope& mail) {
    const auto* parcel = mail.content.get<actors::job_parcel>();
    return !parcel || parcel->cluster_ad.integer("ClusterId") == workflow;
  });
  east.ask(actors::names::server, order(east, workflow, west));
  east.pass(1s);
  BOOST_TEST(west.states() == "H");
  BOOST_TEST(move(west, workflow, east).changed == 0);

  east.filters.clear();
  east.pass(1min);
  BOOST_TEST(move(west, workflow, east).changed == 1);
  east.release("all");
  east.drain();
  BOOST_TEST(east.job(std::to_string(workflow)).integer("ExitCode").value() == 0);
}
