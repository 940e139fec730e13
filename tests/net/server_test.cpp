#include "net/server.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <boost/test/unit_test.hpp>
#include <csignal>
#include <cstdio>
#include <future>

#include "net/client.hpp"
#include "net/sockets.hpp"
#include "tests/net/echo_server.hpp"

using namespace troupe;
using namespace troupe::testing;
using namespace std::chrono_literals;

BOOST_AUTO_TEST_SUITE(server)

BOOST_FIXTURE_TEST_CASE(a_request_arrives_decoded_and_is_answered_from_another_thread, echo_server) {
  const net::query_map query{{"constraint", "a == \"x&y\" + 1"}};
  auto answer = send_later({"PATCH", "/later", query, {{"X-Key", "a\r\nb"}}, "body"});
  const net::call call = calls.pop();
  BOOST_TEST((call.message.method == "PATCH" && call.message.query == query && call.message.body == "body"));
  BOOST_TEST(call.message.headers.at("x-key") == "a  b");
  BOOST_TEST((call.from.uid == ::geteuid() && call.caller == me));
  call.reply->respond({201, "{}"}, [this] { notes.push("sent"); });
  BOOST_TEST(answer.get().status == 201);
  BOOST_TEST(notes.pop() == "sent");
}

BOOST_FIXTURE_TEST_CASE(a_dropped_request_is_500, echo_server) {
  auto answer = send_later({.path = "/later"});
  calls.pop();
  BOOST_TEST(answer.get().status == 500);
}

BOOST_FIXTURE_TEST_CASE(a_client_sends_large_bodies_and_outlasts_a_restart, echo_server) {
  net::http_client client(options.socket);
  const std::string large(options.max_body_bytes, 'x');
  BOOST_TEST((client.send({"POST", "/", {}, {}, large}).body == me + ':' + large + '.'));
  BOOST_TEST(client.send({"POST", "/", {}, {}, large + 'x'}).status == 413);
  BOOST_TEST(client.send({"POST", "/private", {}, {}, large}).status == 401);
  BOOST_TEST(client.send({"HEAD", "/"}).body.empty());
  start();
  BOOST_TEST(client.send({"GET", "/"}).status == 200);
}

BOOST_FIXTURE_TEST_CASE(a_client_tells_no_server_from_a_broken_connection, echo_server) {
  auto answer = send_later({.path = "/later"});
  const net::call call = calls.pop();
  subject.reset();
  call.reply->respond({});
  BOOST_CHECK_THROW(answer.get(), net::connection_broke);
  BOOST_CHECK_THROW(send_later({.path = "/"}).get(), net::nobody_listens);
  net::listen_unix(options.socket);  // Leaves a file with no process behind it.
  BOOST_CHECK_THROW(send_later({.path = "/"}).get(), net::nobody_listens);
  start();
  BOOST_TEST(send_later({.path = "/"}).get().status == 200);
}

BOOST_FIXTURE_TEST_CASE(a_socket_may_have_a_long_path_and_is_open_to_all, echo_server) {
  options.socket = folder.write(std::string(200, 'd') + "/file", "").replace_filename("test.sock");
  start();
  BOOST_TEST(send_later({.path = "/"}).get().status == 200);
  BOOST_TEST((std::filesystem::status(options.socket).permissions() == std::filesystem::perms{0666}));
}

BOOST_FIXTURE_TEST_CASE(a_live_server_keeps_its_socket_and_port_and_a_dead_one_frees_them, echo_server) {
  BOOST_CHECK_THROW(net::server{options}, input_error);
  options.port = subject->port();
  BOOST_CHECK_THROW(net::server({.socket = folder / "other.sock", .port = options.port}), input_error);
  auto lingering = dial();
  BOOST_TEST(lingering.send("GET / HTTP/1.1\r\n\r\n").read_through("tcp:.").ends_with("tcp:."));
  start();
  BOOST_TEST(subject->port() == options.port);
}

BOOST_FIXTURE_TEST_CASE(one_connection_carries_pipelined_chunked_and_announced_bodies, echo_server) {
  auto client = dial();
  client.send(
      "POST / HTTP/1.1\r\nContent-Length: 1\r\n\r\na"
      "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nb\r\n2\r\ncd\r\n0\r\n\r\n"
      "POST / HTTP/1.1\r\nContent-Length: 1\r\nConnection: close\r\nExpect: 100-continue\r\n\r\n");
  BOOST_TEST(client.read_through("tcp:a.").starts_with("HTTP/1.1 200 OK\r\n"));
  BOOST_TEST(client.read_through("tcp:bcd.").starts_with("HTTP/1.1 200 OK\r\n"));
  BOOST_TEST(client.read_through("\r\n\r\n") == "HTTP/1.1 100 Continue\r\n\r\n");
  BOOST_TEST(client.send("e").read_to_end().ends_with("tcp:e."));
}

BOOST_FIXTURE_TEST_CASE(a_refusal_comes_before_the_body_and_reaches_a_client_that_sends_it, echo_server) {
  const std::string head =
      "POST /private HTTP/1.1\r\nContent-Length: 10000000\r\nExpect: 100-continue\r\n\r\n";
  BOOST_TEST(dial().send(head).read_to_end().starts_with("HTTP/1.1 401"));
  std::string whole = head;
  whole.append(10'000'000, 'x');
  BOOST_TEST(dial().send(whole).read_to_end().ends_with("{\"error\":\"who?\"}\n"));
}

BOOST_FIXTURE_TEST_CASE(malformed_and_oversized_requests_get_a_cause, echo_server) {
  std::string many_headers;
  while (many_headers.size() < 300'000) many_headers += "A" + std::to_string(many_headers.size()) + ": b\r\n";
  const std::string chunked = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  for (const auto& [request, status] : std::vector<std::pair<std::string, std::string>>{
           {"\x16\x03\x01 hello\r\n\r\n", "400"},
           {"GET /%zz HTTP/1.0\r\n\r\n", "400"},
           {"POST / HTTP/1.1\r\nContent-Length: -1\r\n\r\n", "400"},
           {chunked + std::string(300'000, '0'), "400"},
           {chunked + "fffffff\r\n", "413"},
           {"GET /" + std::string(300'000, 'a'), "431"},
           {"GET / HTTP/1.1\r\nA: " + std::string(70'000, 'a') + "\r\n\r\n", "431"},
           {"GET / HTTP/1.1\r\n" + many_headers + "\r\n", "431"}}) {
    const std::string answer = dial().send(request).read_to_end();
    BOOST_TEST((answer.starts_with("HTTP/1.1 " + status) && answer.find("{\"error\":") != std::string::npos),
               answer);
  }
}

BOOST_FIXTURE_TEST_CASE(silent_clients_make_room_but_those_that_wait_for_us_stay, echo_server) {
  options.patience = 300ms;
  options.max_connections = 2;
  start();
  auto patient = dial();
  patient.send("GET /later HTTP/1.0\r\n\r\n");
  const net::call call = calls.pop();
  auto silent = dial();
  BOOST_TEST(dial().send("GET / HTTP/1.0\r\n\r\n").read_to_end().ends_with("tcp:."));
  BOOST_TEST(silent.read_to_end().empty());
  call.reply->respond({200, "at last"});
  BOOST_TEST(patient.read_to_end().ends_with("at last"));
}

BOOST_FIXTURE_TEST_CASE(a_client_that_does_not_read_its_answer_is_closed, echo_server) {
  options.patience = 300ms;
  start();
  auto client = dial();
  client.send("GET /later HTTP/1.0\r\n\r\n");
  constexpr std::size_t bytes = 64 << 20;
  calls.pop().reply->respond({200, std::string(bytes, 'x')}, [this] { notes.push("given up"); });
  BOOST_TEST(notes.pop() == "given up");
  BOOST_TEST(client.read_to_end().size() < bytes);
}

BOOST_FIXTURE_TEST_CASE(a_server_that_was_stopped_does_not_blame_its_clients, echo_server) {
  options.patience = 300ms;
  subject.reset();
  std::array<int, 2> ready{};
  BOOST_REQUIRE(::pipe(ready.data()) == 0);
  const pid_t child = ::fork();
  BOOST_REQUIRE(child >= 0);
  if (child == 0) {
    // However it fails, it must neither run the other cases nor outlive the test.
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
      start();
      ::dprintf(ready[1], "%d", subject->port());
    } catch (const std::exception&) {
      ::_exit(1);
    }
    ::close(ready[1]);
    ::sleep(60);
    ::_exit(0);
  }
  ::close(ready[1]);
  raw_client client(static_cast<std::uint16_t>(std::stoi(read_all(descriptor(ready[0]).get(), "the pipe"))));
  client.send("GET / HTTP/1.1\r\n\r\n").read_through("tcp:.");
  ::kill(child, SIGSTOP);
  ::waitpid(child, nullptr, WUNTRACED);
  client.send("GET / HTTP/1.0\r\n\r\n");

  // Another server, as patient, shows when the time is up.
  options = {.socket = folder / "clock.sock", .patience = options.patience};
  start();
  dial().read_to_end();
  ::kill(child, SIGCONT);
  BOOST_TEST(client.read_through("tcp:.").ends_with("tcp:."));
  ::kill(child, SIGKILL);
  ::waitpid(child, nullptr, 0);
}

BOOST_FIXTURE_TEST_CASE(a_websocket_delivers_in_order_and_then_closes, echo_server) {
  auto [reader, socket] = open_websocket();
  BOOST_TEST(!reader.read(0ms));
  BOOST_TEST(!reader.read(1ms));
  socket->send({"one", "", "three"}, [this] { notes.push("written"); });
  socket->close();
  for (const char* text : {"one", "", "three"})
    BOOST_TEST(reader.read(std::chrono::milliseconds::max()).value() == text);
  BOOST_CHECK_THROW(reader.read(1min), net::connection_broke);
  BOOST_TEST(notes.pop() == "written");
  BOOST_TEST(notes.pop() == "closed");
}

BOOST_FIXTURE_TEST_CASE(a_batch_is_written_only_as_the_client_reads, echo_server) {
  auto [reader, socket] = open_websocket();
  socket->send(std::vector(50, std::string(100'000, 'x')), [this] { notes.push("written"); });
  BOOST_TEST(reader.read(1min).value().size() == 100'000U);
  BOOST_TEST(send_later({.path = "/"}).get().status == 200);
  BOOST_TEST(notes.empty());
  for (int left = 49; left > 0; --left) BOOST_REQUIRE(reader.read(1min));
  BOOST_TEST(notes.pop() == "written");
}

BOOST_FIXTURE_TEST_CASE(a_websocket_reports_that_its_client_has_gone, echo_server) {
  open_websocket();
  BOOST_TEST(notes.pop() == "closed");
}

BOOST_FIXTURE_TEST_CASE(an_idle_websocket_is_pinged, echo_server) {
  options.patience = 300ms;
  start();
  auto client = dial();
  client.send(
      "GET / HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
      "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n");
  const auto socket = calls.pop().reply->upgrade([] {});
  BOOST_TEST(client.read_through("\r\n\r\n").starts_with("HTTP/1.1 101"));
  for (int pings = 0; pings < 3; ++pings)
    BOOST_TEST(client.read_through(std::string_view("\x89\0", 2)).size() == 2U);
}

BOOST_FIXTURE_TEST_CASE(a_refused_upgrade_gives_the_answer, echo_server) {
  const auto outcome = net::websocket_reader::open(options.socket, {.path = "/private"});
  BOOST_TEST(std::get<net::response>(outcome).status == 401);
}

BOOST_AUTO_TEST_SUITE_END()
