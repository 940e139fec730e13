#include "actors/link/link_table.hpp"
#include "actors/link/router.hpp"
#include "actors/protocol/collector_messages.hpp"
#include "actors/protocol/gateway_messages.hpp"
#include "actors/protocol/node_messages.hpp"
#include "runtime/process/keeper_messages.hpp"
#include "tests/actors/link/small_pool.hpp"

using namespace troupe;
using namespace troupe::actors;
using namespace troupe::testing;

BOOST_FIXTURE_TEST_SUITE(links, small_pool)

/// Any node may send this to a link, which ignores it. So it makes a link, and nothing else happens.
void knock(pool& from, const pool& to, std::size_t bytes = 0) {
  from.ask(address{to.id(), names::link}, circuit_data{0, std::string(bytes, 'x')});
}

/// A node that calls the manager with a certificate from `issuer`, dated `skew` from now.
node_options certified_by(const net::authority& issuer, const simulation& world, std::chrono::seconds skew) {
  return {.tamper = [&issuer, &world, skew](link::link_settings& settings) {
    const std::string key = net::make_private_key();
    const auto certificate =
        issuer.issue(settings.credentials->self(), net::public_key_of(key), world.unix_time());
    settings.credentials = std::make_shared<net::credentials>(
        key, certificate, issuer.certificate(), [&world, skew] { return world.unix_time() + skew.count(); });
  }};
}

BOOST_AUTO_TEST_CASE(many_jobs_share_one_link) {
  worker.host.usual.runs_for = 1min;
  submit.submit("should_transfer_files = YES\nqueue 20");
  submit.drain();
  BOOST_TEST(submit.history().size() == 20U);
  for (const pool* node : {&manager, &worker}) BOOST_TEST(net.wires.connections("submit", node->id()) == 1U);
  BOOST_TEST(submit.sent<peer_down>() == 0U);
  BOOST_TEST(manager.slots().at(0).string("MyAddress").value() == "<10.0.0.3:9618>");
}

BOOST_AUTO_TEST_CASE(two_nodes_that_dial_at_once_keep_one_link) {
  submit.pass(1s);
  net.stall(submit, worker);
  knock(submit, worker);
  knock(worker, submit);
  submit.settle();
  net.restore(submit, worker);
  submit.pass(5s);
  BOOST_TEST(net.wires.connections("submit", "worker") == 1U);
  BOOST_TEST(net.wires.connections("worker", "submit") == 1U);
  BOOST_TEST(submit.sent<peer_down>() + worker.sent<peer_down>() == 0U);
}

BOOST_AUTO_TEST_CASE(a_restarted_node_replaces_its_half_dead_link_at_once) {
  knock(submit, worker);
  submit.pass(1s);
  for (const auto& [restarting, other] : {std::pair{&submit, &worker}, std::pair{&worker, &submit}}) {
    restarting->cut_power();
    knock(*restarting, *other);
    submit.pass(1s);
    BOOST_TEST(other->logged("is down: it has restarted"));
    BOOST_TEST(net.wires.connections(other->id(), restarting->id()) == 1U);
    BOOST_TEST(link_between(submit, worker) == "direct");
  }
}

BOOST_AUTO_TEST_CASE(heartbeats_keep_an_idle_link_and_detect_a_stalled_one) {
  submit.pass(1h);
  BOOST_TEST(manager.sent<peer_down>() == 0U);
  net.stall(manager, worker);
  submit.pass(link::silence_limit + 1s);
  BOOST_TEST(manager.logged("worker.example.org (worker) is down: it has been silent"));
  BOOST_TEST(worker.logged("is down: it has been silent"));

  net.restore(manager, worker);
  submit.pass(6s);
  BOOST_TEST(link_between(worker, manager) == "direct");
}

BOOST_AUTO_TEST_CASE(a_link_ends_before_its_backlog_grows_without_bound) {
  submit.pass(1s);
  net.stall(submit, manager);
  for (int count = 0; count < 5; ++count) knock(submit, manager, link::most_backlog_bytes / 4);
  submit.settle();
  BOOST_TEST(submit.logged("more than 128 MiB wait for it"));
}

BOOST_FIXTURE_TEST_CASE(the_windows_of_many_claims_wait_for_a_slow_link_once_each, managed_pool) {
  constexpr std::size_t claims = 135;
  constexpr std::size_t windows = claims * 4 * process::chunk_bytes;
  static_assert(windows > link::most_backlog_bytes);
  pool& user = net.add("submit", "SCHEDD");
  pool& wide = net.add("wide", "STARTD", "NUM_CPUS = 200\nMEMORY = 1000000\nDISK = 10000000000");
  user.host.input_chunks = 4;
  user.filters.emplace_back([](const address&, const envelope& mail) {
    if (auto* input = mail.content.get<process::feed_input>()) input->part.bytes.resize(process::chunk_bytes);
    return true;
  });
  user.submit("should_transfer_files = YES\ntransfer_input_files = data\nqueue " + std::to_string(claims));
  user.host.files_hang = true;
  user.pass(2s);
  net.stall(user, wide);
  user.host.files_hang = false;
  user.pass(20s);  // Each claim repeats its chunks twice.
  BOOST_TEST(net.wires.backlog("submit", "wide") > windows);
  BOOST_TEST(net.wires.backlog("submit", "wide") < windows + windows / 20);

  net.restore(user, wide);
  user.drain();
  BOOST_TEST(wide.host.launches.size() == claims);
  BOOST_TEST(user.sent<peer_down>() == 0U);
}

BOOST_AUTO_TEST_CASE(the_windows_of_many_circuits_do_not_end_a_slow_link) {
  submit.pass(1s);
  net.stall(submit, manager);
  for (int circuit = 0; circuit < 135; ++circuit) knock(submit, manager, circuit_window);
  submit.settle();
  BOOST_TEST(net.wires.backlog("submit", "manager") > link::most_backlog_bytes);
}

BOOST_AUTO_TEST_CASE(only_so_many_messages_wait_for_a_link_and_only_so_long) {
  submit.pass(1s);
  const auto ask = [&] { return submit.ask(address{"worker", names::gateway}, refusal{}); };
  const auto await_link = [&] {
    net.restore(submit, worker);
    knock(worker, submit);
    submit.pass(6s);
    BOOST_TEST(link_between(submit, worker) == "direct");
  };
  net.cut(submit, worker);
  const std::uint64_t oldest = ask();
  for (std::size_t count = 0; count < link::most_waiting; ++count) ask();
  submit.settle();
  await_link();
  BOOST_TEST(!worker.answer(oldest));
  BOOST_TEST((worker.answer(oldest + 1) && worker.answer(oldest + link::most_waiting)));

  net.cut(submit, worker);
  submit.settle();
  const std::uint64_t stale = ask();
  submit.pass(link::waiting_limit);
  const std::uint64_t fresh = ask();
  await_link();
  BOOST_TEST((!worker.answer(stale) && worker.answer(fresh)));
}

BOOST_AUTO_TEST_CASE(a_message_that_is_too_long_is_lost_alone) {
  submit.pass(1s);
  knock(submit, manager, link::most_frame_bytes);
  submit.pass(1s);
  BOOST_TEST(submit.logged("it is longer than 67108864 bytes"));
  BOOST_TEST(submit.sent<peer_down>() == 0U);
}

BOOST_AUTO_TEST_CASE(a_node_without_the_role_is_ignored) {
  submit.ask(address{"worker", names::machine}, claim_ended{});
  manager.ask(address{"worker", names::machine}, request_claim{.claim = 7, .owner = "ada"});
  submit.ask(address{aliases::collector, names::collector}, machine_report{.complete = true});
  submit.pass(1s);
  BOOST_TEST(
      worker.logged("from manager.example.org (manager): its node's roles do not allow a request_claim"));
  BOOST_TEST(worker.logged("do not allow a claim_ended to machine"));
  BOOST_TEST(manager.logged("do not allow a machine_report"));
  BOOST_TEST(worker.actors_named("slot/") == 0U);
  BOOST_TEST(manager.slots().size() == 1U);
}

BOOST_AUTO_TEST_CASE(the_stamp_is_the_certificates_id) {
  pool& impostor =
      net.add("other", "SCHEDD", "",
              {.tamper = [](link::link_settings& settings) { settings.self.roles = {"NEGOTIATOR"}; }});
  std::string answered;
  manager.filters.emplace_back([&](const address& to, const envelope& mail) {
    if (mail.content.get<ads_found>()) answered = to.node;
    return true;
  });
  impostor.await_answer(impostor.ask(address{aliases::collector, names::collector}, find_ads{}));
  BOOST_TEST(answered == "other");
  BOOST_TEST(route("other", "manager").from.roles.empty());
}

BOOST_AUTO_TEST_CASE(a_message_without_a_row_never_leaves_its_node) {
  submit.ask(address{"worker", names::node}, fail_node{"for fun"});
  submit.pass(1s);
  BOOST_TEST(submit.logged("it cannot cross nodes"));
  BOOST_TEST(!worker.ended);
}

BOOST_AUTO_TEST_CASE(a_station_must_have_its_role) {
  pool& astray = net.add("astray", "STARTD", "COLLECTOR_HOST = 10.0.0.2\nMANAGER_HOST = 10.0.0.1");
  astray.pass(1s);
  BOOST_TEST(astray.logged("(submit) at 10.0.0.2:9618 lacks the role COLLECTOR"));
  BOOST_TEST(link_between(astray, submit) == "none");
}

BOOST_AUTO_TEST_CASE(a_revoked_nodes_link_ends_and_stays_down) {
  submit.pass(1s);
  net.credentials_of(manager).revoke("worker");
  submit.pass(1min);
  BOOST_TEST(manager.logged("is down: the node worker is revoked"));
  BOOST_TEST(worker.logged("is down: the node worker is revoked"));
  BOOST_TEST(worker.logged("this node has been revoked"));
  BOOST_TEST(route("worker", "manager").error.starts_with("no node"));
}

BOOST_AUTO_TEST_CASE(both_ends_name_another_pool) {
  const net::authority foreign(net.world.unix_time());
  pool& stranger = net.add("stranger", "STARTD", "", certified_by(foreign, net.world, 0s));
  stranger.pass(1s);
  BOOST_TEST(stranger.logged("another pool"));
  BOOST_TEST(manager.logged("another pool"));
}

BOOST_AUTO_TEST_CASE(both_ends_name_a_wrong_clock) {
  pool& early = net.add("early", "STARTD", "", certified_by(net.authority, net.world, -48h));
  pool& late = net.add("late", "STARTD", "", certified_by(net.authority, net.world, 2400h));
  early.pass(1s);
  BOOST_TEST(early.logged("clock is behind"));
  BOOST_TEST(manager.logged("clock is behind"));
  BOOST_TEST(late.logged("clock is ahead"));
  BOOST_TEST(manager.logged("has expired"));
}

BOOST_AUTO_TEST_CASE(both_ends_name_another_version) {
  for (const char* name : {"a-future", "z-future"}) {  // Either end may be the one that chooses.
    pool& future =
        net.add(name, "STARTD", "", {.tamper = [](link::link_settings& next) { next.version = 2; }});
    manager.log_lines.clear();
    future.pass(1s);
    BOOST_TEST(future.logged("protocol version"));
    BOOST_TEST(manager.logged("protocol version"));
  }
}

BOOST_AUTO_TEST_CASE(a_node_takes_no_more_connections_than_its_limit) {
  pool& narrow = net.add("narrow", "STARTD", "MAX_NODE_LINKS = 2");
  narrow.pass(1s);
  knock(submit, narrow);
  narrow.pass(1s);
  knock(worker, narrow);
  narrow.pass(1s);
  BOOST_TEST(link_between(narrow, submit) == "direct");
  BOOST_TEST(link_between(narrow, worker) == "none");
  BOOST_TEST(narrow.logged("MAX_NODE_LINKS"));
}

BOOST_AUTO_TEST_CASE(a_silent_caller_is_dropped_at_the_deadline) {
  const auto caller = net.wires.plug("silent", "10.0.0.99:1", "");
  caller->listen([](const message&) {});
  caller->dial("10.0.0.1:9618");
  manager.pass(link::handshake_limit - 1s);
  BOOST_TEST(net.wires.connections("manager", "silent") == 1U);
  manager.pass(2s);
  BOOST_TEST(net.wires.connections("manager", "silent") == 0U);
}

BOOST_AUTO_TEST_CASE(silent_callers_make_room_for_a_node) {
  pool& narrow = net.add("narrow", "STARTD", "MAX_NODE_LINKS = 5");
  narrow.pass(1s);
  const auto caller = net.wires.plug("silent", "10.0.0.99:1", "");
  caller->listen([](const message&) {});
  for (int count = 0; count < 50; ++count) caller->dial(route(submit.id(), narrow.id()).to.contact.address);
  narrow.pass(1s);
  BOOST_TEST(net.wires.connections("narrow", "silent") == 4U);
  knock(submit, narrow);
  narrow.pass(1s);
  BOOST_TEST(link_between(narrow, submit) == "direct");
  BOOST_TEST(link_between(narrow, manager) == "direct");
  BOOST_TEST(net.wires.connections("narrow", "silent") == 3U);
}

BOOST_AUTO_TEST_CASE(a_failed_link_role_starts_again) {
  start_job(submit, worker);
  submit.crash(role::link);
  manager.crash(role::link);
  check_one_clean_run(submit, worker);
  BOOST_TEST(link_between(submit, manager) == "direct");
}

BOOST_AUTO_TEST_CASE(the_negotiator_may_have_a_node_of_its_own) {
  network apart;
  apart.add("manager", "COLLECTOR");
  apart.add("matcher", "NEGOTIATOR");
  pool& machine = apart.add("worker", "STARTD");
  pool& user = apart.add("submit", "SCHEDD");
  start_job(user, machine);
  check_one_clean_run(user, machine);
}

BOOST_AUTO_TEST_SUITE_END()
