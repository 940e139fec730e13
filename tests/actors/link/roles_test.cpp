#include <fmt/format.h>

#include <set>

#include "actors/protocol/collector_messages.hpp"
#include "actors/protocol/share_messages.hpp"
#include "actors/protocol/wire.hpp"
#include "tests/actors/link/small_pool.hpp"

using namespace troupe;
using namespace troupe::actors;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(roles)

std::vector<std::string> receivers_of(const wire_type& type) {
  return split_list(type.receivers);
}

BOOST_FIXTURE_TEST_CASE(each_message_is_ignored_from_a_node_without_its_role, small_pool) {
  const std::pair<pool*, role_set> senders[] = {
      {&worker, {role::master, role::startd}},
      {&submit, {role::master, role::schedd}},
      {&manager, {role::master, role::collector, role::negotiator, role::registry}}};
  BOOST_TEST(wire_types().size() >= 100U);
  for (const wire_type* type : wire_types()) {
    const auto check = [&](pool& from, const std::string& receiver) {
      pool& to = &from == &manager ? submit : manager;
      to.log_lines.clear();
      from.ask(address{to.id(), receiver}, type->decode("\x80"));
      to.settle();
      BOOST_TEST(to.logged(fmt::format("roles do not allow a {} to", type->name)),
                 type->name << " to " << receiver);
    };
    for (const auto& [from, certified] : senders) {
      // One with the role may still not send it to just anybody.
      check(*from, type->senders.overlaps(certified) ? "reader" : receivers_of(*type).front());
    }
  }
  start_job(submit, worker);
  check_one_clean_run(submit, worker);
}

BOOST_FIXTURE_TEST_CASE(no_blank_message_of_an_execute_node_fails_a_role, small_pool) {
  start_job(submit, worker);
  pool& rogue = net.add("rogue", "STARTD");
  for (const wire_type* type : wire_types()) {
    if (!type->senders.overlaps({role::master, role::startd})) continue;
    for (const std::string& receiver : receivers_of(*type)) {
      if (receiver == names::gateway) continue;  // The kit's would take it for an answer.
      for (const pool* to : {&manager, &submit}) rogue.ask(address{to->id(), receiver}, type->decode("\x80"));
      rogue.settle();
    }
  }
  check_one_clean_run(submit, worker);
  for (const pool* each : {&manager, &submit})
    BOOST_TEST((!each->logged("ERROR") && !each->logged("has failed, and will start again")));
}

BOOST_AUTO_TEST_CASE(no_ad_arrives_null_though_its_key_is_left_out) {
  const auto blank = [](std::string_view name) { return wire_type_named(name)->decode("\x80"); };
  BOOST_CHECK(blank("explain_job").get<explain_job>()->job);
  BOOST_CHECK(blank("server_report").get<server_report>()->server);
  BOOST_CHECK_THROW(wire_type_named("submitter_demand")->decode("\x81\xa8requests\x91\x80"), std::exception);
}

/// Whoever has root on an execute node is no admin. An addition here belongs in docs/security.md too.
BOOST_AUTO_TEST_CASE(an_execute_node_can_say_only_this_to_the_pool_s_roles) {
  const std::set<std::string> expected{
      "accountant: find_accounts",
      "broker: ask_dial_back circuit_closed circuit_credit circuit_data open_circuit",
      "collector: advertise_ads find_ads list_ads machine_report node_ads",
      "directory: ask_route find_node link_state",
      "ids: list_servers",
      "link: circuit_closed circuit_credit circuit_data",
      "negotiator: explain_job find_quotas",
      "registry: list_nodes node_report",
      "server: check_claim"};
  std::map<std::string, std::set<std::string_view>> heard;
  for (const wire_type* type : wire_types()) {
    if (!type->senders.overlaps({role::master, role::startd})) continue;
    for (const std::string& receiver : receivers_of(*type)) {
      // The two ends of a claim know their partners, and a gateway takes only answers to what it has asked.
      if (!receiver.ends_with('/') && receiver != "gateway") heard[receiver].insert(type->name);
    }
  }
  std::set<std::string> found;
  for (const auto& [receiver, names] : heard)
    found.insert(fmt::format("{}: {}", receiver, fmt::join(names, " ")));
  BOOST_TEST(found == expected, boost::test_tools::per_element());
}

BOOST_AUTO_TEST_SUITE_END()
