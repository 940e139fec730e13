// The limits that need a scripted clock, another server or the node's own files to reach.
#include <fmt/format.h>
#include <sys/resource.h>

#include "actors/gateway/token_book.hpp"
#include "actors/protocol/forward_messages.hpp"
#include "actors/protocol/gateway_messages.hpp"
#include "actors/protocol/link_messages.hpp"
#include "actors/protocol/listing_messages.hpp"
#include "actors/protocol/server_messages.hpp"
#include "net/sockets.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"
#include "tests/actors/gateway/scripted_node.hpp"

using namespace troupe;
using namespace troupe::actors;
using namespace troupe::testing;
using namespace std::chrono_literals;

BOOST_AUTO_TEST_SUITE(gateway_limits)

BOOST_AUTO_TEST_CASE(a_user_has_only_so_many_tokens_in_force) {
  const scratch_folder folder;
  std::string lines;
  for (int id = 1; id < 10'000; ++id) lines += fmt::format("{:016x} 2000 ada\n", id);
  folder.write("token.list", lines);
  actors::gateway::token_book book(folder.path());
  const actors::gateway::token_book::time_point now{1000s};
  book.issue("ada", now, 1h);
  BOOST_CHECK_THROW(book.issue("ada", now, 1h), input_error);
  BOOST_CHECK_NO_THROW(book.issue("bo", now, 1h));
  BOOST_CHECK_NO_THROW(book.issue("ada", now + 1000s, 1h));
}

/// The seconds after which the gateway gives up its only open question.
std::int64_t seconds_until_503(scripted_node& node, std::future<net::response>& reply) {
  const time_point start = node.clock;
  while (std::exchange(node.wants_wake, false)) {
    node.clock += 1s;
    node.gateway->wake();
  }
  BOOST_TEST(reply.get().status == 503);
  return (node.clock - start) / 1s;
}

BOOST_FIXTURE_TEST_CASE(each_role_has_its_time_to_answer, scripted_node) {
  auto reply = call({"POST", "/v1/clusters"});
  expect<reserve_cluster>();
  BOOST_TEST(seconds_until_503(*this, reply) / 60 == 10);

  restart_gateway(
      {.name = "node1", .collector = {aliases::collector, names::collector}, .roles = {role::startd}});
  for (const std::int64_t seconds : {15, 45}) {
    reply = call({"GET", "/v1/machines"});
    expect<list_ads>(names::collector);
    BOOST_TEST(seconds_until_503(*this, reply) == seconds);
    gateway->deliver({peer_up{"cm", {role::collector}}});
  }
}

BOOST_FIXTURE_TEST_CASE(a_large_request_is_not_passed_to_another_server, scripted_node) {
  restart_gateway({.name = "first", .address = "<127.0.0.1:1>", .id = "node1", .roles = {role::schedd}});
  auto reply = call(
      {"POST", "/v1/jobs", {}, {{"Troupe-Server", "second"}}, std::string((std::size_t{48} << 20) + 1, ' ')});
  expect<list_servers>(names::ids);
  expect<find_ads>(names::collector);
  answer(server_list{{{"node2", "second"}}});
  answer(ads_found{});
  const net::response refused = reply.get();
  BOOST_TEST(refused.status == 413);
  BOOST_TEST(refused.body.find("48 MiB") != std::string::npos, refused.body);
  BOOST_TEST(is_silent());
}

BOOST_FIXTURE_TEST_CASE(nor_is_a_large_answer, scripted_node) {
  gateway->deliver({forwarded_request{{"ada", "elsewhere", "127.0.0.1"}, "GET", "/v1/jobs"},
                    {"node2", names::gateway},
                    7});
  expect<find_jobs>();
  const auto mebibyte = std::make_shared<classad::ad>(classad::ad{{"A", std::string(1 << 20, 'a')}});
  jobs_found page;
  page.jobs.assign(48, mebibyte);
  answer(std::move(page));
  BOOST_TEST(expect<forwarded_reply>(names::gateway).status == 413);
  BOOST_TEST(ticket == 7U);
}

BOOST_AUTO_TEST_CASE(connections_take_at_most_an_eighth_of_the_descriptors) {
  rlimit usual{};
  BOOST_REQUIRE(::getrlimit(RLIMIT_NOFILE, &usual) == 0);
  const rlimit few{400, usual.rlim_max};
  BOOST_REQUIRE(::setrlimit(RLIMIT_NOFILE, &few) == 0);
  const scripted_node node;
  BOOST_REQUIRE(::setrlimit(RLIMIT_NOFILE, &usual) == 0);
  std::vector<descriptor> silent;
  while (silent.size() < 50) silent.push_back(net::connect_unix(node.folder / "gateway.sock"));
  const net::response refused = node.call({"GET", "/v1/openapi.json"}).get();
  BOOST_TEST(refused.status == 429);
  BOOST_TEST(refused.body.find("limit of 50 connections") != std::string::npos);
}

BOOST_AUTO_TEST_SUITE_END()
