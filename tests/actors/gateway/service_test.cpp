#include <unistd.h>

#include "actors/gateway/backstage.hpp"
#include "actors/gateway/token_book.hpp"
#include "actors/protocol/attempt_messages.hpp"
#include "actors/protocol/gateway_messages.hpp"
#include "actors/protocol/link_messages.hpp"
#include "actors/protocol/listing_messages.hpp"
#include "actors/protocol/node_messages.hpp"
#include "actors/protocol/order_messages.hpp"
#include "actors/protocol/peek_messages.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/system/account.hpp"
#include "tests/actors/gateway/scripted_node.hpp"
#include "tests/net/raw_client.hpp"

using namespace troupe;
using namespace troupe::actors;
using namespace troupe::testing;
using namespace std::chrono_literals;

BOOST_FIXTURE_TEST_SUITE(api, scripted_node)

void expect_reply(std::future<net::response>& pending, int status, std::string_view json) {
  const net::response reply = pending.get();
  BOOST_TEST(reply.status == status);
  BOOST_TEST((classad::parse_json_ad(reply.body) == classad::parse_json_ad(json)), reply.body);
}

std::shared_ptr<const classad::ad> shared_ad(std::string_view json) {
  return std::make_shared<classad::ad>(classad::parse_json_ad(json));
}

std::string over_tcp(std::uint16_t port, const std::string& line, const std::string& token) {
  return raw_client(port)
      .send(line + " HTTP/1.0\r\nAuthorization: bearer " + token + "\r\n\r\n")
      .read_to_end();
}

BOOST_AUTO_TEST_CASE(ready_ads_reach_the_server_with_their_caller_and_key) {
  auto reply = call({"POST",
                     "/v1/jobs",
                     {},
                     {{"Idempotency-Key", "k"}},
                     R"({"cluster_ad": {"Cmd": "/bin/true"}, "jobs": [{}, {"Args": "x"}], "cluster": 7})"});
  const auto order = expect<submit_jobs>();
  BOOST_TEST((order.by.user == user_name(::geteuid()) && order.by.admin));
  BOOST_TEST((order.idempotency_key == "k" && order.reserved_cluster == 7));
  BOOST_TEST((order.cluster_ad.string("Cmd") == "/bin/true" && order.jobs.at(1).string("Args") == "x"));
  answer(jobs_submitted{7, 2});
  expect_reply(reply, 201, R"({"cluster": 7, "count": 2})");
}

BOOST_AUTO_TEST_CASE(a_description_reserves_a_cluster_only_if_it_reads_the_id) {
  const auto post = [this](const std::string& output) {
    return call(
        {"POST",
         "/v1/jobs",
         {},
         {},
         R"({"items": [{"w": "a"}, {"w": "b"}], "submit": {"executable": "/bin/true", "requets_cpus": 1, "output": ")" +
             output + "\"}}"});
  };
  auto reply = post("$(w).$(Cluster)");
  expect<reserve_cluster>();
  answer(cluster_reserved{9});
  const auto order = expect<submit_jobs>();
  BOOST_TEST((order.reserved_cluster == 9 && order.jobs.at(1).string("Out") == "b.9"));
  answer(jobs_submitted{9, 2});
  BOOST_TEST(reply.get().body.find("request_cpus") != std::string::npos);

  reply = post("$(w)");
  BOOST_TEST(!expect<submit_jobs>().reserved_cluster);
  answer(refusal{refusal::kind::too_large, "too many"});
  expect_reply(reply, 413, R"({"error": "too many"})");
  BOOST_TEST(post("$ENV(HOME)").get().status == 400);
}

BOOST_AUTO_TEST_CASE(a_projection_brings_what_it_refers_to) {
  auto reply = call({"GET", "/v1/history", {{"projection", "A,Missing"}}});
  BOOST_TEST((expect<find_jobs>().source == job_source::history));
  answer(jobs_found{{shared_ad(R"({"A": "\/Expr(B + 1)\/", "B": 2, "C": 3})"), shared_ad("{}")}, 42});
  expect_reply(reply, 200, R"({"jobs": [{"A": "\/Expr(B + 1)\/", "B": 2}, {}], "next": "42"})");
}

BOOST_AUTO_TEST_CASE(one_job_is_sought_in_the_queue_and_then_through_history) {
  for (const bool exists : {true, false}) {
    auto reply = call({"GET", "/v1/jobs/3.1"});
    BOOST_TEST((expect<find_jobs>().source == job_source::queue));
    answer(jobs_found{});
    BOOST_TEST((expect<find_jobs>().source == job_source::history));
    answer(jobs_found{.next = 5});
    const auto search = expect<find_jobs>();
    BOOST_TEST((search.after == 5U && search.ids.at(0).cluster == 3 && search.ids.at(0).proc == 1));
    answer(exists ? jobs_found{{shared_ad(R"({"ExitCode": 0})")}} : jobs_found{});
    expect_reply(reply, exists ? 200 : 404,
                 exists ? R"({"ExitCode": 0})" : R"({"error": "there is no job 3.1"})");
  }
}

BOOST_AUTO_TEST_CASE(a_short_form_says_why_nothing_changed) {
  for (const auto& [result, status] : std::vector<std::pair<change_count, int>>{
           {{2, 1, 0}, 200}, {{0, 0, 0}, 404}, {{1, 0, 1}, 403}, {{1, 0, 0}, 409}}) {
    auto reply = call({"POST", "/v1/jobs/4/hold", {}, {}, R"({"reason": "why", "subcode": 2})"});
    const auto change = expect<change_jobs>();
    BOOST_TEST((change.by.user == user_name(::geteuid()) && change.reason == "why" && change.subcode == 2));
    BOOST_TEST((change.action == job_action::hold && change.select.at(0).id->cluster == 4));
    answer(jobs_changed{{result}});
    BOOST_TEST(reply.get().status == status);
  }
}

BOOST_AUTO_TEST_CASE(actions_and_totals_are_counted) {
  auto reply =
      call({"POST", "/v1/jobs/actions", {}, {}, R"({"action": "remove", "select": [{"owner": "ada"}, {}]})"});
  BOOST_TEST((expect<change_jobs>().select.at(0).owner == "ada"));
  answer(jobs_changed{{{3, 2, 1}, {}}});
  expect_reply(
      reply, 200,
      R"({"results": [{"matched": 3, "changed": 2, "denied": 1}, {"matched": 0, "changed": 0, "denied": 0}]})");

  reply = call({"GET", "/v1/totals"});
  expect<summarize_queue>();
  answer(queue_summary{{1, 2, 3, 4, 5}, {1}});
  expect_reply(reply, 200, R"({"all": {"idle": 1, "running": 2, "removed": 3, "completed": 4, "held": 5},
                               "mine": {"idle": 1, "running": 0, "removed": 0, "completed": 0, "held": 0}})");
}

BOOST_AUTO_TEST_CASE(the_gateway_applies_a_constraint_on_machines) {
  auto reply = call({"GET", "/v1/machines", {{"constraint", "Cpus > 1"}, {"type", "submitter"}}});
  BOOST_TEST(expect<list_ads>(names::collector).type == "Submitter");
  answer(ads_found{{shared_ad(R"({"Cpus": 1})"), shared_ad(R"({"Cpus": 2})"), shared_ad("{}")}});
  expect_reply(reply, 200, R"({"machines": [{"Cpus": 2}]})");
}

BOOST_AUTO_TEST_CASE(machines_come_in_pages_with_what_the_query_reads) {
  auto reply = call({"GET", "/v1/machines", {{"constraint", "Cpus > 1"}, {"projection", "Name"}}});
  const list_ads first = expect<list_ads>(names::collector);
  BOOST_TEST(std::ranges::count(first.attributes, classad::name("Cpus")) > 0);
  ads_found page{{first.enough, shared_ad(R"({"TroupeNode": "a", "Cpus": 1})")}};
  page.ads.back() = shared_ad(R"({"TroupeNode": "b", "Cpus": 2, "Name": "one"})");
  answer(page);
  BOOST_TEST(expect<list_ads>(names::collector).after_node == "b");
  page.ads.assign(first.enough, shared_ad(R"({"TroupeNode": "c", "Cpus": 1})"));
  page.ads.back() = shared_ad(R"({"TroupeNode": "c", "Cpus": 2, "Name": "two"})");
  answer(page);
  BOOST_TEST(expect<list_ads>(names::collector).after_node == "c");
  answer(page);  // As a collector would that knows no pages.
  expect_reply(reply, 200, R"({"machines": [{"Name": "one"}, {"Name": "two"}]})");
}

BOOST_AUTO_TEST_CASE(wrong_routes_methods_and_parameters_never_reach_a_role) {
  BOOST_TEST(call({"GET", "/v2/jobs"}).get().status == 404);
  BOOST_TEST(call({"POST", "/v1/jobs/1.0/suspend"}).get().status == 404);
  BOOST_TEST(call({"PUT", "/v1/jobs/1.0"}).get().headers.at("Allow") == "GET, DELETE, PATCH");
  BOOST_TEST(call({"GET", "/v1/jobs", {{"owner", "ada"}}}).get().body.find("owners") != std::string::npos);
  for (const char* path : {"/v1/jobs/1", "/v1/jobs/*", "/v1/events"})
    BOOST_TEST(call({"GET", path}).get().status == 400);
  BOOST_TEST(is_silent());
}

BOOST_AUTO_TEST_CASE(an_order_s_words_may_have_any_letter_case) {
  auto reply =
      call({"POST", "/v1/orders", {}, {}, R"({"order": "Drain", "pace": "PEACEFUL", "then": "Stay"})"});
  const auto order = expect<node_order>(names::node);
  BOOST_TEST((order.what == node_order::kind::drain && order.how == pace::peaceful));
  BOOST_TEST(!order.resume_on_completion);
  answer(order_answer{});
  BOOST_TEST(reply.get().status == 200);
}

BOOST_AUTO_TEST_CASE(no_parameter_is_dropped_for_its_letter_case) {
  for (const auto& [request, cause] : std::vector<std::pair<net::request, std::string>>{
           {{"GET", "/v1/jobs", {{"IDS", "1"}, {"ids", "2"}}}, R"(the query names "ids" twice)"},
           {{"GET", "/v1/ads", {{"Type", "Machine"}}}, R"(write "Type" as "type")"},
           {{"GET", "/v1/jobs/1.0/timeline", {{"Since", "5"}}}, R"(write "Since" as "since")"},
           {{"GET", "/v1/activity", {{"Step", "60"}}}, R"(write "Step" as "step")"},
           {{"GET", "/v1/activity", {{"step", "0"}}}, R"("step" must be a whole number from 1 to 3600)"}}) {
    BOOST_TEST(call(request).get().body == net::error_response(400, cause).body);
  }
}

BOOST_AUTO_TEST_CASE(a_token_from_the_socket_opens_the_port) {
  const auto token = classad::parse_json_ad(call({"POST", "/v1/tokens"}).get().body).string("token").value();
  BOOST_TEST(over_tcp(service.port(), "GET /v1/node", "").starts_with("HTTP/1.1 401"));
  BOOST_TEST(over_tcp(service.port(), "GET /v1/node", token + 'x').starts_with("HTTP/1.1 401"));
  BOOST_TEST(over_tcp(service.port(), "POST /v1/tokens", token).starts_with("HTTP/1.1 403"));

  auto reply = std::async(std::launch::async, over_tcp, service.port(), "GET /v1/node", token);
  expect<summarize_queue>();
  answer(queue_summary{.newest_seq = 12});
  const std::string text = reply.get();
  const auto node = classad::parse_json_ad(text.substr(text.find('{')));
  BOOST_TEST((node.string("user") == user_name(::geteuid()) && node.string("name") == "node1"));
  BOOST_TEST((node.integer("seq") == 12 && node.integer("gateway_port") == service.port()));
}

BOOST_AUTO_TEST_CASE(only_admins_stop_the_node) {
  std::map<std::string, std::string> tokens;
  scripted_node node("UID_DOMAIN = here\nQUEUE_SUPER_USERS = ada@here, bo@elsewhere",
                     [&](const auto& local_dir) {
                       actors::gateway::token_book book(local_dir);
                       for (const char* user : {"ada", "bo"})
                         tokens[user] = book.issue(user, std::chrono::system_clock::now(), 1h);
                     });
  BOOST_TEST(over_tcp(node.service.port(), "POST /v1/node/stop", tokens["bo"]).starts_with("HTTP/1.1 403"));
  BOOST_TEST(over_tcp(node.service.port(), "POST /v1/node/stop", tokens["ada"]).starts_with("HTTP/1.1 202"));
  BOOST_TEST(node.expect<stop_node>(names::node).cause == "asked by ada");
}

BOOST_AUTO_TEST_CASE(a_node_refuses_at_once_for_a_role_that_it_lacks_and_asks_the_pool_for_the_rest) {
  restart_gateway(
      {.name = "node1", .collector = {aliases::collector, names::collector}, .roles = {role::startd}});
  BOOST_TEST(call({"GET", "/v1/node"}).get().status == 200);
  auto queue = call({"GET", "/v1/jobs"});
  take_one();
  BOOST_TEST(queue.get().body.find("lacks the role SCHEDD") != std::string::npos);

  auto machines = call({"GET", "/v1/machines"});
  expect<list_ads>(names::collector);
  gateway->deliver({peer_up{"cm", {role::collector}}});
  expect<list_ads>(names::collector);
  gateway->deliver({ads_found{}, {"cm", names::collector}, ticket});
  expect_reply(machines, 200, R"({"machines": []})");
}

BOOST_AUTO_TEST_CASE(another_node_cannot_answer_for_this_one) {
  auto reply = call({"POST", "/v1/clusters"});
  expect<reserve_cluster>();
  gateway->deliver({refusal{}, {"node2", names::server}, ticket});
  answer(cluster_reserved{1});
  BOOST_TEST(reply.get().status == 201);
}

BOOST_AUTO_TEST_CASE(a_request_that_will_not_be_answered_is_503) {
  const auto wait_it_out = [this] {
    while (std::exchange(wants_wake, false)) {
      clock += 5s;
      gateway->wake();
    }
  };
  for (const auto& mishap : std::vector<std::function<void()>>{
           [this] { gateway->deliver({server_restarted{}}); }, wait_it_out, [this] { restart_gateway(); }}) {
    auto reply = call({"POST", "/v1/clusters"});
    expect<reserve_cluster>();
    mishap();
    BOOST_TEST(reply.get().status == 503);
    answer(cluster_reserved{1});  // Too late, and harmless.
  }
}

/// Opens the feed of a server whose newest event is 10.
std::variant<net::websocket_reader, net::response> open_feed(scripted_node& node,
                                                             const net::query_map& query) {
  auto opening = std::async(std::launch::async, [&] {
    return net::websocket_reader::open(node.folder / "gateway.sock", {"GET", "/v1/events", query});
  });
  BOOST_TEST(!node.expect<read_feed>().after);
  node.answer(feed_page{.position = 10});
  return opening.get();
}

BOOST_AUTO_TEST_CASE(the_feed_goes_on_from_its_position_also_after_the_server_restarts) {
  auto feed = std::get<net::websocket_reader>(open_feed(*this, {{"after", "3"}}));
  BOOST_TEST(expect<read_feed>().after.value() == 3U);
  answer(feed_page{{{4, 99, {1, 0}, "ada", event_kind::terminated, 9, true},
                    {5, 99, {1, 1}, "ada", event_kind::held, 0, false, "\"x\""}},
                   5});
  BOOST_TEST(feed.read(1min).value() ==
             R"({"seq":4,"time":99,"job":"1.0","owner":"ada","event":"terminated","signal":9})");
  BOOST_TEST(feed.read(1min).value() ==
             R"({"seq":5,"time":99,"job":"1.1","owner":"ada","event":"held","reason":"\"x\""})");
  BOOST_TEST(expect<read_feed>().after.value() == 5U);
  answer(feed_page{.position = 5});
  BOOST_TEST(expect<read_feed>().after.value() == 5U);
  gateway->deliver({server_restarted{}});
  BOOST_TEST(expect<read_feed>().after.value() == 5U);
  answer(feed_page{.behind = 8});
  BOOST_TEST(feed.read(1min).value().starts_with(R"({"event":"behind","oldest":8,)"));
  BOOST_CHECK_THROW(feed.read(1min), net::connection_broke);
}

BOOST_AUTO_TEST_CASE(the_feed_takes_a_user_s_name_with_this_node_s_domain) {
  scripted_node node("UID_DOMAIN = lab.example");
  auto feed = std::get<net::websocket_reader>(
      open_feed(node, {{"owners", "bo@elsewhere.example,ada@LAB.example,eve"}}));
  node.expect<read_feed>();
  node.answer(feed_page{{{11, 99, {1, 0}, "bo"}, {12, 99, {2, 0}, "ada"}, {13, 99, {3, 0}, "eve"}}, 13});
  BOOST_TEST(feed.read(1min).value().starts_with(R"({"seq":12,)"));
}

BOOST_AUTO_TEST_CASE(a_client_that_does_not_read_gets_no_further_page_and_keeps_the_gateway_busy) {
  auto feed = std::get<net::websocket_reader>(open_feed(*this, {}));
  BOOST_TEST(expect<read_feed>().after.value() == 10U);
  answer(feed_page{std::vector(1000, feed_event{.reason = std::string(4000, 'x')}), 1010});
  BOOST_REQUIRE(feed.read(1min));
  BOOST_TEST(is_silent());
  gateway->deliver({ask_activity{}, {"node1", names::node}});
  BOOST_TEST(expect<gateway_activity>(names::node).quiet_for.count() == 0);
  for (int left = 999; left > 0; --left) BOOST_REQUIRE(feed.read(1min));
  BOOST_TEST(expect<read_feed>().after.value() == 1010U);
}

BOOST_AUTO_TEST_CASE(a_position_in_the_future_is_refused_before_the_upgrade) {
  auto reply =
      call({"GET", "/v1/events", {{"after", "11"}}, {{"Connection", "Upgrade"}, {"Upgrade", "websocket"}}});
  expect<read_feed>();
  answer(feed_page{.position = 10});
  expect_reply(reply, 400, R"({"error": "\"after\" is 11, but the newest event is 10"})");
}

BOOST_AUTO_TEST_CASE(a_tail_passes_on_a_machine_s_refusal_whatever_it_says) {
  const auto answer_as_machine = [this](message content) {
    expect<find_jobs>();
    answer(jobs_found{{shared_ad(R"({"Owner": "ada", "JobStatus": 2, "NumJobStarts": 1, "Out": "/o"})")}});
    expect<locate_attempt>();
    answer(attempt_located{{"node2", names::machine}});
    expect<peek_output>(names::machine);
    answer(std::move(content));
  };
  auto opening = std::async(std::launch::async, [this] {
    return net::websocket_reader::open(folder / "gateway.sock", {"GET", "/v1/tail", {{"job", "1.0"}}});
  });
  answer_as_machine(output_peeked{});
  auto tail = std::get<net::websocket_reader>(opening.get());
  // As a ClassAd, this text would be a broken expression.
  answer_as_machine(refusal{refusal::kind::invalid, "/Expr(1 +)/"});
  BOOST_TEST(tail.read(1min).value() == R"({"event":"error","error":"/Expr(1 +)/"})");
}

struct node_with_a_log : scripted_node {
  void log(std::string_view line) override { lines.emplace_back(line); }
  std::vector<std::string> lines;
};

BOOST_FIXTURE_TEST_CASE(a_task_that_throws_leaves_the_workers_at_work, node_with_a_log) {
  for (int count = 0; count < 3; ++count) {
    service.stage()->run(actors::gateway::lane::quick, [] { throw std::runtime_error("out of luck"); });
    take_one();
  }
  BOOST_TEST(lines == std::vector<std::string>(3, "A request has failed: out of luck"),
             boost::test_tools::per_element());
  BOOST_TEST(call({"GET", "/v1/openapi.json"}).get().status == 200);
}

BOOST_AUTO_TEST_SUITE_END()
