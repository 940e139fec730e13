#include "cli/client/client.hpp"

#include <boost/test/unit_test.hpp>
#include <future>

#include "runtime/classad/json.hpp"
#include "tests/cli/refusal.hpp"
#include "tests/cli/scripted_gateway.hpp"
#include "tests/scratch_folder.hpp"

using namespace troupe;
using namespace std::chrono_literals;
using testing::is_refused;

BOOST_AUTO_TEST_SUITE(gateway_client)

struct connected {
  testing::scratch_folder folder;
  std::filesystem::path socket = folder / "gateway.sock";
  testing::scripted_gateway node{socket};
  cli::client client{{socket, {}, 30s}};
};

/// A server that goes away, without an answer, once it has a request.
class dying_node {
public:
  explicit dying_node(const std::filesystem::path& socket) {
    net::server_options options;
    options.socket = socket;
    server_.emplace(options).start(
        {.admit = [](const net::request&, const net::peer&) { return std::string(); },
         .handle = [this](net::call incoming) { call_.set_value(std::move(incoming)); }});
  }

  net::request die_after_request() {
    const net::call unanswered = call_.get_future().get();
    server_.reset();
    return unanswered.message;
  }

private:
  std::promise<net::call> call_;
  std::optional<net::server> server_;
};

const classad::ad cluster_ad{{"Cmd", "/bin/true"}};
const std::vector<classad::ad> one_job(1);

BOOST_FIXTURE_TEST_CASE(a_submission_sends_only_each_jobs_differences, connected) {
  node.answer("/v1/jobs", R"({"cluster": 9, "count": 2, "warnings": ["careful"]})", 201);
  classad::ad second(std::make_shared<classad::ad>(cluster_ad));
  second.set("Args", "x");
  const auto receipt = client.submit(cluster_ad, std::vector{classad::ad(), second}, 9);
  BOOST_TEST(receipt.cluster == 9);
  BOOST_TEST(receipt.count == 2);
  BOOST_TEST(receipt.warnings == std::vector<std::string>{"careful"});
  BOOST_CHECK(classad::parse_json_ad(node.requests("/v1/jobs").at(0).body) ==
              classad::parse_json_ad(
                  R"({"cluster":9, "cluster_ad":{"Cmd":"/bin/true"}, "jobs":[{}, {"Args":"x"}]})"));
}

BOOST_FIXTURE_TEST_CASE(a_retry_keeps_its_key_and_a_new_submission_gets_another, connected) {
  node.answer("/v1/jobs", R"({"error": "disk full"})", 503);
  node.answer("/v1/jobs", R"({"cluster": 1, "count": 1})", 201);
  client.submit(cluster_ad, one_job);
  client.submit(cluster_ad, one_job);
  const auto sent = node.requests("/v1/jobs");
  BOOST_TEST_REQUIRE(sent.size() == 3U);
  BOOST_TEST(sent[0].headers.at("Idempotency-Key") == sent[1].headers.at("Idempotency-Key"));
  BOOST_TEST(sent[0].headers.at("Idempotency-Key") != sent[2].headers.at("Idempotency-Key"));
}

BOOST_FIXTURE_TEST_CASE(retries_end_with_the_nodes_cause, connected) {
  node.answer("/v1/jobs", R"({"error": "disk full"})", 503);
  BOOST_TEST(is_refused([&] { cli::client({socket, {}, 20ms}).submit(cluster_ad, one_job); }, "disk full"));
}

BOOST_AUTO_TEST_CASE(a_submission_outlives_a_crash_of_the_node) {
  const testing::scratch_folder folder;
  dying_node first(folder / "s");
  auto receipt = std::async([&] { return cli::client({folder / "s", {}, 30s}).submit(cluster_ad, one_job); });
  const auto lost = first.die_after_request();
  testing::scripted_gateway second(folder / "next");
  second.answer("/v1/jobs", R"({"cluster": 3, "count": 1})", 201);
  std::filesystem::rename(folder / "next", folder / "s");
  BOOST_TEST(receipt.get().cluster == 3);
  BOOST_TEST(second.requests("/v1/jobs").at(0).headers.at("Idempotency-Key") ==
             lost.headers.at("Idempotency-Key"));
}

BOOST_AUTO_TEST_CASE(an_unknown_outcome_is_called_so) {
  const testing::scratch_folder folder;
  dying_node node(folder / "s");
  auto receipt = std::async([&] {
    return cli::client({folder / "s", {}, 20ms}).submit(cluster_ad, one_job);
  });
  node.die_after_request();
  BOOST_TEST(is_refused([&] { receipt.get(); }, "unknown whether"));
}

BOOST_AUTO_TEST_CASE(an_action_is_never_sent_twice) {
  const testing::scratch_folder folder;
  dying_node node(folder / "s");
  cli::job_action raise;
  raise.verb = "adjust_priority";
  auto results = std::async([&] { return cli::client({folder / "s", {}, 24h}).act(raise); });
  node.die_after_request();
  BOOST_TEST(is_refused([&] { results.get(); }, "unknown whether"));
}

BOOST_AUTO_TEST_CASE(a_missing_node_is_reported_at_once_with_its_socket) {
  const testing::scratch_folder folder;
  BOOST_TEST(is_refused(
      [&] {
        cli::client({folder / "s", {}, 24h}).submit(cluster_ad, one_job);
      },
      (folder / "s").native() + ". Start one with 'troupe node'"));
}

BOOST_FIXTURE_TEST_CASE(a_query_follows_pages_past_empty_ones_up_to_its_limit, connected) {
  node.answer("/v1/jobs", R"({"jobs": [{"ProcId": 0}], "next": "a"})");
  node.answer("/v1/jobs", R"({"jobs": [], "next": 77})");
  node.answer("/v1/jobs", R"({"jobs": [{"ProcId": 1}, {"ProcId": 2}], "next": "c"})");
  std::vector<std::int64_t> seen;
  client.queue({{"1", "2.3"}, {"ann"}, "A == \"&\"", {"ProcId"}, 3}, [&](const classad::ad& job) {
    seen.push_back(job.integer("ProcId").value_or(-1));
    return true;
  });
  BOOST_TEST(seen == (std::vector<std::int64_t>{0, 1, 2}));
  const auto sent = node.requests("/v1/jobs");
  BOOST_TEST_REQUIRE(sent.size() == 3U);
  BOOST_TEST(sent[1].query.at("after") == "a");
  BOOST_CHECK(sent[2].query == (net::query_map{{"ids", "1,2.3"},
                                               {"owners", "ann"},
                                               {"constraint", "A == \"&\""},
                                               {"projection", "ProcId"},
                                               {"limit", "2"},
                                               {"after", "77"}}));
}

BOOST_FIXTURE_TEST_CASE(refusals_and_strange_answers_are_input_errors, connected) {
  node.answer("/v1/tokens", R"({"error": "the lifetime is too long"})", 400);
  node.answer("/v1/clusters", "<html>", 500);
  node.answer("/v1/totals", R"({"all": {}, "mine": {}})");
  BOOST_TEST(is_refused([&] { client.token(1); }, "the lifetime is too long"));
  BOOST_TEST(is_refused([&] { client.reserve_cluster(); }, "status 500"));
  BOOST_TEST(is_refused([&] { client.totals(); }, "lacks idle"));
}

BOOST_FIXTURE_TEST_CASE(the_feed_resumes_after_its_last_event_until_it_is_behind, connected) {
  node.stream(
      {R"({"seq": 5, "time": 1, "job": "2.10", "owner": "ann", "event": "terminated", "exit_code": 3})"});
  node.stream({R"({"seq": 6, "time": 1, "job": "2.11", "owner": "ann", "event": "held", "reason": "why"})",
               R"({"event": "behind", "oldest": 90, "error": "too far behind"})"});
  auto feed = client.follow(client.node().seq);
  const auto ended = feed.next(1min).value_or(cli::feed_event());
  BOOST_TEST((ended.kind == "terminated" && ended.cluster == 2 && ended.proc == 10 && ended.exit_code == 3));
  BOOST_TEST(feed.next(1min).value_or(cli::feed_event()).reason == "why");
  BOOST_CHECK_THROW(feed.next(1min), cli::feed_behind);
  BOOST_TEST(node.requests("/v1/events").at(0).query.at("after") == "4");
  BOOST_TEST(node.requests("/v1/events").at(1).query.at("after") == "5");
}

BOOST_AUTO_TEST_CASE(the_feed_gives_up_on_a_node_that_stays_away) {
  const testing::scratch_folder folder;
  BOOST_TEST(is_refused([&] { cli::event_feed(folder / "s", 0, 1ms).next(1min); }, "has stopped"));
}

BOOST_AUTO_TEST_SUITE_END()
