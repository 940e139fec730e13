#include "net/crowd.hpp"

#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <deque>

#include "tests/net/echo_server.hpp"

using namespace troupe;
using namespace troupe::testing;
using namespace std::chrono_literals;

BOOST_AUTO_TEST_SUITE(crowds)

BOOST_AUTO_TEST_CASE(strangers_count_as_one_against_users) {
  net::crowd guests({});
  const auto ada = guests.enter({false, "ada"});
  guests.enter({false, "ada"});
  const auto first = guests.enter({true, "10.0.0.9"});
  BOOST_TEST(guests.largest().contains(ada));
  guests.enter({true, "10.0.0.1"});
  BOOST_TEST(guests.largest().contains(first));
  const auto second = guests.enter({true, "10.0.0.1"});
  BOOST_TEST(guests.largest().contains(second));
  guests.reassign(second, {false, "ada"});
  BOOST_TEST(guests.largest().contains(ada));
}

BOOST_AUTO_TEST_CASE(a_rate_outlasts_connections_and_binds_one_party) {
  net::crowd guests({.requests_a_second = 100});
  const auto taken = [&](const char* user, net::crowd::time_point now) {
    const auto connection = guests.enter({false, user});
    int count = 0;
    while (guests.take_request(connection, now)) ++count;
    guests.leave(connection);
    return count;
  };
  const net::crowd::time_point start(1h);
  BOOST_TEST(taken("eve", start) == 1000);
  BOOST_TEST(taken("eve", start) == 0);
  BOOST_TEST(taken("ada", start) == 1000);
  BOOST_TEST(taken("eve", start + 1s) == 100);
  BOOST_TEST(taken("eve", start + 1h) == 1000);
}

/// Nobody times out during a test, so all room is made by the rules.
struct narrow_server : echo_server {
  narrow_server() {
    options.patience = 1h;
    options.max_connections = 8;
    options.shares = {.bytes_of_a_user = 1'000'000, .bytes_of_strangers = 70'000};
    start();
  }

  static std::string head(std::string_view path, std::string_view user, std::size_t length = 0) {
    return fmt::format("POST {} HTTP/1.0\r\nUser: {}\r\nContent-Length: {}\r\n\r\n", path, user, length);
  }

  bool serves(const std::string& user) const {
    return dial().send(head("/", user)).read_to_end().ends_with(user + ":.");
  }
};

BOOST_FIXTURE_TEST_CASE(silent_slow_and_half_closed_clients_keep_nobody_out, narrow_server) {
  auto waiting = dial();
  waiting.send(head("/later", "ada"));
  const net::call call = calls.pop();
  for (const std::string& start :
       {std::string(), std::string("GET / HT"), head("/", "eve", 9) + "slow", head("/private", "")}) {
    for (const bool half_closed : {false, true}) {
      std::deque<raw_client> rude;
      for (int count = 0; count < 40; ++count) {
        rude.push_back(dial());
        rude.back().send(start);
        if (half_closed) rude.back().finish_writing();
      }
      BOOST_TEST(serves("bo"), start);
    }
  }
  call.reply->respond({200, "at last"});
  BOOST_TEST(waiting.read_to_end().ends_with("at last"));
}

BOOST_FIXTURE_TEST_CASE(a_user_who_has_every_connection_loses_one_to_another, narrow_server) {
  std::deque<raw_client> greedy;
  std::vector<net::call> unanswered;
  while (greedy.size() < options.max_connections) {
    greedy.emplace_back(dial()).send(head("/later", "eve"));
    unanswered.push_back(calls.pop());
  }
  BOOST_TEST(serves("ada"));
  BOOST_TEST(greedy.back().read_to_end().empty());
  unanswered.back().reply->respond({}, [this] { notes.push("given up"); });
  BOOST_TEST(notes.pop() == "given up");
  unanswered.front().reply->respond({200, "kept"});
  BOOST_TEST(greedy.front().read_to_end().ends_with("kept"));
}

BOOST_FIXTURE_TEST_CASE(on_the_socket_that_user_is_told_and_loses_nothing, narrow_server) {
  std::vector<std::pair<net::websocket_reader, std::shared_ptr<net::websocket>>> feeds;
  while (feeds.size() < options.max_connections) feeds.push_back(open_websocket());
  const net::response refused = send_later({.path = "/"}).get();
  BOOST_TEST(refused.status == 429);
  BOOST_TEST(refused.body.find("limit of 8 connections") != std::string::npos);
  BOOST_TEST(notes.empty());
  feeds.pop_back();
  BOOST_TEST(notes.pop() == "closed");
  BOOST_TEST(send_later({.path = "/"}).get().status == 200);
}

BOOST_FIXTURE_TEST_CASE(a_user_s_requests_share_a_limit_of_memory, narrow_server) {
  const std::string body(700'000, 'x');
  auto first = dial();
  first.send(head("/later", "eve", body.size()) + body);
  const net::call call = calls.pop();
  const auto post = [&](const char* user) {
    return dial().send(head("/", user, body.size()) + body).read_to_end();
  };
  BOOST_TEST(
      post("eve").ends_with("your requests and answers under way fill their limit of 1000000 bytes\"}\n"));
  BOOST_TEST(post("ada").starts_with("HTTP/1.1 200"));
  call.reply->respond({});
  first.read_to_end();
  BOOST_TEST(post("eve").starts_with("HTTP/1.1 200"));
}

BOOST_FIXTURE_TEST_CASE(so_do_answers_that_wait_to_be_read, narrow_server) {
  auto first = dial();
  first.send(head("/later", "eve"));
  calls.pop().reply->respond({200, std::string(64 << 20, 'x')});
  first.read_through("\r\n\r\n");
  BOOST_TEST(dial().send(head("/", "eve")).read_to_end().starts_with("HTTP/1.1 429"));
  BOOST_TEST(serves("ada"));
  first.read_to_end();
  BOOST_TEST(serves("eve"));
}

BOOST_FIXTURE_TEST_CASE(so_do_the_unfinished_heads_of_strangers, narrow_server) {
  BOOST_TEST(dial().send("GET /" + std::string(80'000, 'a')).read_to_end().starts_with("HTTP/1.1 429"));
  BOOST_TEST(serves("ada"));
}

BOOST_FIXTURE_TEST_CASE(requests_past_the_rate_are_refused, narrow_server) {
  options.shares.requests_a_second = 1;
  start();
  net::http_client client(options.socket);
  int served = 0;
  net::response answer;
  while (served < 1000 && (answer = client.send({.path = "/"})).status == 200) ++served;
  BOOST_TEST(served >= 10);
  BOOST_TEST((answer.status == 429 && answer.headers["Retry-After"] == "1"));
  BOOST_TEST(answer.body.find("limit of 1 requests a second") != std::string::npos);
  BOOST_TEST(serves("ada"));
}

BOOST_AUTO_TEST_SUITE_END()
