#include "actors/protocol/monitoring_messages.hpp"
#include "tests/actors/link/small_pool.hpp"

using namespace troupe::actors;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(routes_and_relay)

struct campus_pool : managed_pool {
  pool& add_private(const std::string& name, const char* roles, const std::string& site,
                    const std::string& knobs = "") {
    return net.add(name, roles, private_in(site) + knobs, {.site = site});
  }

  pool& submit = add_private("submit", "SCHEDD", "campus");
};

struct two_sites : campus_pool {
  pool& worker = add_private("worker", "STARTD", "lab");
};

BOOST_FIXTURE_TEST_CASE(one_network_needs_no_broker, campus_pool) {
  pool& worker = add_private("worker", "STARTD", "campus");
  start_job(submit, worker);
  BOOST_TEST(link_between(submit, worker) == "same-network");
  BOOST_TEST(manager.sent<circuit_data>() == 0U);
  manager.power_off();
  submit.cut_power();
  check_one_clean_run(submit, worker);
}

BOOST_FIXTURE_TEST_CASE(a_private_node_dials_a_public_one, campus_pool) {
  pool& worker = net.add("worker", "STARTD");
  start_job(submit, worker);
  BOOST_TEST(link_between(submit, worker) == "direct");
  BOOST_TEST(manager.sent<circuit_data>() + manager.sent<dial_back>() == 0U);
}

BOOST_FIXTURE_TEST_CASE(a_private_target_dials_back, managed_pool) {
  pool& submit = net.add("submit", "SCHEDD");
  pool& worker = net.add("worker", "STARTD", private_in("lab"), {.site = "lab"});
  start_job(submit, worker);
  BOOST_TEST(link_between(submit, worker) == "dial-back");
  BOOST_TEST(manager.sent<circuit_data>() == 0U);
  manager.power_off();
  check_one_clean_run(submit, worker);
}

BOOST_FIXTURE_TEST_CASE(the_broker_counts_what_it_cannot_read, two_sites) {
  std::string copied;
  manager.filters.emplace_back([&](const address& to, const envelope& mail) {
    if (const auto* data = mail.content.get<circuit_data>(); data && to.node == "worker")
      copied += data->bytes;
    return true;
  });
  start_job(submit, worker);
  const route_report report = route("submit", "worker");
  BOOST_TEST(link_between(submit, worker) == "relay");
  BOOST_TEST(report.relayed.value().forth.bytes == copied.size());
  BOOST_TEST(report.relayed->forth.messages + report.relayed->back.messages == manager.sent<circuit_data>());
  BOOST_TEST(copied.find("/bin/true") == std::string::npos);
  BOOST_TEST(copied.find("start_attempt") == std::string::npos);
  check_one_clean_run(submit, worker);
}

BOOST_FIXTURE_TEST_CASE(the_broker_forgets_a_node_that_has_gone_for_an_hour_but_keeps_its_total, two_sites) {
  const auto counted = [&] {
    const auto pair = manager.call<relay_traffic>(ask_traffic{"submit", "worker"}, names::broker);
    return pair.forth.bytes + pair.back.bytes;
  };
  start_job(submit, worker);
  check_one_clean_run(submit, worker);
  const std::uint64_t before_restart = counted();
  worker.kill();
  submit.pass(1min);
  worker.restart();
  submit.pass(61min);
  BOOST_TEST(counted() >= before_restart);

  worker.kill();
  submit.pass(59min);
  const std::uint64_t in_all = counted();
  BOOST_TEST(in_all > 0U);
  submit.pass(2min);
  BOOST_TEST(counted() == 0U);
  BOOST_TEST(manager.call<relayed_counted>(count_relayed{}, names::broker).bytes == in_all);
}

BOOST_FIXTURE_TEST_CASE(a_byte_that_the_broker_changes_ends_the_link_and_loses_nothing, two_sites) {
  start_job(submit, worker);
  manager.filters.emplace_back([changed = false](const address&, const envelope& mail) mutable {
    auto* data = mail.content.get<circuit_data>();
    if (data && !std::exchange(changed, true)) data->bytes.back() ^= 1;
    return true;
  });
  check_one_clean_run(submit, worker);
  BOOST_TEST(submit.logged("bad record mac"));
}

BOOST_FIXTURE_TEST_CASE(a_slow_receiver_costs_the_broker_one_window, two_sites) {
  start_job(submit, worker);
  net.stall(manager, worker);
  for (int count = 0; count < 8; ++count)
    submit.ask(address{"worker", names::link}, circuit_data{0, std::string(circuit_window, 'x')});
  submit.pass(5s);
  BOOST_TEST(net.wires.backlog("manager", "worker") > circuit_window / 2);
  BOOST_TEST(net.wires.backlog("manager", "worker") < circuit_window + circuit_window / 50);

  net.restore(manager, worker);
  submit.settle();
  BOOST_TEST(route("submit", "worker").relayed.value().forth.bytes > 8 * circuit_window);
  BOOST_TEST(submit.sent<peer_down>() == 0U);
}

BOOST_FIXTURE_TEST_CASE(a_sender_past_its_window_loses_its_circuit, two_sites) {
  submit.pass(1s);
  submit.ask(address{"manager", names::broker}, open_circuit{1, "worker"});
  submit.ask(address{"manager", names::broker}, circuit_data{1, std::string(circuit_window + 1, 'x')});
  submit.settle();
  BOOST_TEST(manager.logged("submit has overrun its window"));
  BOOST_TEST(manager.sent<circuit_data>() == 0U);
}

BOOST_FIXTURE_TEST_CASE(the_broker_relays_only_between_private_networks, campus_pool) {
  add_private("neighbour", "STARTD", "campus");
  net.add("public", "STARTD");
  submit.pass(1s);
  for (const char* target : {"neighbour", "public", "nobody"})
    submit.ask(address{"manager", names::broker}, open_circuit{1, target});
  submit.settle();
  BOOST_TEST(manager.sent<circuit_offered>() == 0U);
  BOOST_TEST(manager.sent<circuit_closed>() == 3U);
}

BOOST_FIXTURE_TEST_CASE(a_relayed_job_outlives_its_broker_for_the_lease, two_sites) {
  start_job(submit, worker);
  manager.power_off();
  submit.pass(3min);
  manager.restart();
  submit.pass(1min);
  manager.crash(role::broker);
  check_one_clean_run(submit, worker);
}

BOOST_FIXTURE_TEST_CASE(another_collector_may_be_the_broker, campus_pool) {
  pool& hub = net.add("hub", "COLLECTOR");
  pool& worker = add_private("worker", "STARTD", "lab", "CCB_ADDRESS = 10.0.0.3");
  start_job(submit, worker);
  BOOST_TEST(route("submit", "worker").relayed.value().forth.bytes > 0U);
  BOOST_TEST(hub.sent<circuit_data>() > 0U);
  BOOST_TEST(manager.sent<circuit_data>() == 0U);
  manager.power_off();
  check_one_clean_run(submit, worker);
}

BOOST_FIXTURE_TEST_CASE(a_shared_name_finds_the_wrong_certificate, campus_pool) {
  const std::string same_address = "NETWORK_INTERFACE = 192.168.2.4\n";
  add_private("twin", "STARTD", "campus", same_address + "START = false\n");
  pool& worker = net.add("worker", "STARTD", private_in("campus") + same_address, {.site = "lab"});
  start_job(submit, worker);
  BOOST_TEST(submit.logged("is that of twin.example.org (twin), and not of worker"));
  BOOST_TEST(link_between(submit, worker) == "relay");
  BOOST_TEST(link_between(worker, submit) == "relay");
}

BOOST_FIXTURE_TEST_CASE(a_shared_name_finds_nobody_and_gives_up_within_seconds, campus_pool) {
  pool& worker = net.add("worker", "STARTD", private_in("campus"), {.site = "lab"});
  const auto began = submit.now();
  start_job(submit, worker);
  BOOST_TEST((submit.now() - began) / 1s <= 5);
  BOOST_TEST(submit.logged("two sites may share that PRIVATE_NETWORK_NAME"));
  BOOST_TEST(route("submit", "worker").link.value().path.value().detour.ends_with("nobody answers"));
}

BOOST_FIXTURE_TEST_CASE(a_route_takes_names_and_starts_of_ids, two_sites) {
  add_private("workshop", "STARTD", "lab");
  submit.pass(1s);
  BOOST_TEST(route("SUBMIT.example.org", "worke").to.id == "worker");
  BOOST_TEST(route("submit", "work").error.starts_with("2 nodes fit work"));
  BOOST_TEST(route("submit", "nobody").error.starts_with("no node"));

  net.stall(manager, worker);
  BOOST_TEST(!route("worker", "submit").link.has_value());
}

// docs/networks.md shows this one.
BOOST_AUTO_TEST_CASE(a_relayed_job_survives_a_stall_and_a_power_cut) {
  network net;
  pool& manager = net.add("manager", "COLLECTOR NEGOTIATOR");
  pool& submit = net.add("submit", "SCHEDD", "CCB_ADDRESS = $(COLLECTOR_HOST)", {.site = "campus"});
  pool& worker = net.add("worker", "STARTD", "CCB_ADDRESS = $(COLLECTOR_HOST)", {.site = "lab"});
  worker.host.usual.runs_for = 10min;
  submit.submit("should_transfer_files = YES\njob_lease_duration = 300\nqueue");
  submit.pass(1min);

  net.stall(manager, worker);
  submit.pass(2min);
  net.restore(manager, worker);
  submit.cut_power();
  submit.drain();

  BOOST_TEST(submit.feed("1.0") == "submitted started terminated");
  BOOST_TEST(worker.host.launches.size() == 1U);
}

BOOST_AUTO_TEST_SUITE_END()
