// The gateway's rules against a real keeper, with calls and answers that get lost or come twice.
#include <fmt/format.h>

#include <random>

#include "actors/gateway/terminal_relay.hpp"
#include "net/base64.hpp"
#include "runtime/classad/json.hpp"
#include "tests/runtime/process/harness.hpp"

BOOST_AUTO_TEST_SUITE(relay)

namespace harness = troupe::process::harness;
namespace net = troupe::net;
using troupe::actors::refusal;
using troupe::actors::gateway::terminal_relay;
using troupe::process::terminal_answer;
using troupe::process::terminal_call;
using kind = terminal_call::kind;

std::string input_message(std::string_view bytes) {
  return fmt::format(R"({{"action":"input","data":"{}"}})", net::to_base64(bytes));
}

terminal_relay opened_relay() {
  terminal_relay rules(1);
  rules.take_message(R"({"action":"open"})");
  rules.take_answer(kind::open, rules.calls().at(0).number, {});
  rules.texts();
  return rules;
}

/// A keeper whose job waits.
struct kept_job : harness::node_fixture {
  kept_job() {
    keeper->send(harness::shell("exec sleep 100"));
    BOOST_REQUIRE(std::get<troupe::process::job_started>(events.next()).opens_terminals);
  }

  terminal_answer next_answer() {
    for (;;) {
      auto event = events.next();
      if (auto* answer = std::get_if<terminal_answer>(&event)) return std::move(*answer);
      BOOST_REQUIRE(std::holds_alternative<troupe::process::usage_report>(event));
    }
  }

  terminal_answer ask(const terminal_call& call) {
    keeper->call_terminal(call);
    return next_answer();
  }

  harness::inbox<troupe::process::keeper_event> events;
  std::unique_ptr<troupe::process::keeper> keeper = node->open_keeper("", execute, events.callback());
};

BOOST_AUTO_TEST_CASE(base64_is_strict) {
  for (const auto& [bytes, text] :
       std::vector<std::pair<std::string, std::string>>{{"", ""},
                                                        {"f", "Zg=="},
                                                        {"fo", "Zm8="},
                                                        {"foo", "Zm9v"},
                                                        {std::string("\0\xfb\xff\0", 4), "APv/AA=="}}) {
    BOOST_TEST(net::to_base64(bytes) == text);
    BOOST_TEST(net::from_base64(text).value() == bytes);
  }
  for (const char* bad : {"Zg", "====", "Zg==Zg==", "Z g=", "Zm9v\n\n\n\n", "-_-_", "\xff\xff\xff\xff"})
    BOOST_TEST(!net::from_base64(bad), bad);
}

BOOST_AUTO_TEST_CASE(a_bad_message_ends_the_terminal_with_its_cause) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"ls", "cannot read"},
           {R"({"action":"rezise"})", "resize"},
           {R"({"action":"open"})", "the first message, and no other"},
           {R"({"action":"input"})", "base64"},
           {R"({"action":"input","data":"ls\n"})", "base64"},
           {R"({"action":"resize","rows":65536})", "from 0 to 65535"},
           {R"({"action":"eof","data":""})", "unknown key"}}) {
    terminal_relay rules = opened_relay();
    rules.take_message(text);
    BOOST_TEST(harness::mentions(rules.texts().at(0), cause), text);
    BOOST_TEST((rules.has_failed() && rules.calls().at(0).what == kind::close));
  }
  for (const std::string& text :
       {std::string(R"({"action":"eof"})"), std::string(R"({"action":"open","command":"a\u0000sandbox"})"),
        std::string(R"({"action":"open","ends_job":1})"),
        fmt::format(R"({{"action":"open","command":"{:x<100001}"}})", "")}) {
    terminal_relay rules(1);
    rules.take_message(text);
    BOOST_TEST((rules.has_failed() && rules.calls().empty()), text.substr(0, 50));
  }
}

BOOST_AUTO_TEST_CASE(it_holds_one_piece_of_output_and_one_window_of_input) {
  terminal_relay rules = opened_relay();
  rules.take_answer(kind::read, rules.calls().at(0).number, {.position = 1, .output = "x"});
  // For as long as the client reads nothing, only the lease is renewed.
  int touches = 0;
  for (int second = 0; second < 10 * terminal_relay::machine_patience; ++second) {
    rules.tick();
    for (const terminal_call& call : rules.calls()) {
      BOOST_REQUIRE(call.what == kind::touch);
      rules.take_answer(call.what, call.number, {});
      ++touches;
    }
  }
  BOOST_TEST(touches == 60);
  BOOST_TEST(rules.texts().size() == 1U);
  BOOST_TEST(rules.calls().at(0).position == 1U);

  rules.take_message(input_message(std::string(terminal_relay::input_window, 'x')));
  BOOST_TEST(rules.wants_message());
  rules.take_message(input_message("x"));
  BOOST_TEST(!rules.wants_message());
  rules.take_answer(kind::write, rules.calls().at(0).number, {.position = 1});
  BOOST_TEST(rules.wants_message());
  BOOST_TEST(rules.texts().at(0) == R"({"event":"taken","bytes":1})");
}

BOOST_AUTO_TEST_CASE(a_silent_machine_is_given_up) {
  terminal_relay rules = opened_relay();
  for (int second = 0; second < terminal_relay::machine_patience; ++second) {
    BOOST_REQUIRE(!rules.has_failed());
    rules.calls();
    rules.tick();
  }
  BOOST_TEST(harness::mentions(rules.texts().at(0), "does not answer"));
}

BOOST_FIXTURE_TEST_CASE(every_byte_passes_once_whatever_is_lost_or_repeated, kept_job) {
  std::mt19937 chance(7);
  std::string sent(1'500'000, '\0');
  for (char& byte : sent) byte = static_cast<char>(chance());
  terminal_relay rules(1);
  rules.take_message(
      fmt::format(R"({{"action":"open","command":"echo >> {}; cat; exit 9"}})", (folder / "runs").native()));

  std::map<std::uint64_t, kind> asked;
  std::string received;
  std::optional<std::int64_t> status;
  const auto is_lost = [&] {
    if (chance() % 3 != 0) return false;
    rules.take_refusal({refusal::kind::unavailable, "lost"});
    rules.tick();
    return true;
  };
  for (std::size_t offered = 0; !status;) {
    for (; offered <= sent.size() && rules.wants_message(); offered += 50'000)
      rules.take_message(offered < sent.size() ? input_message(sent.substr(offered, 50'000))
                                               : R"({"action":"eof"})");
    for (auto due = rules.calls(); !due.empty(); due = rules.calls()) {
      for (const terminal_call& call : due) {
        asked[call.number] = call.what;
        if (is_lost()) continue;
        keeper->call_terminal(call);
        if (call.what == kind::open || chance() % 4 == 0) keeper->call_terminal(call);
      }
    }
    const terminal_answer answer = next_answer();
    if (!is_lost()) rules.take_answer(asked.at(answer.number), answer.number, answer);
    for (const std::string& text : rules.texts()) {
      const auto event = troupe::classad::parse_json_ad(text);
      BOOST_REQUIRE_MESSAGE(!event.contains("error"), text);
      received += net::from_base64(event.string("data").value_or("")).value();
      if (event.contains("status")) status = event.integer("status");
    }
  }
  BOOST_TEST(status.value() == 9);
  BOOST_TEST((received == sent));
  BOOST_TEST(troupe::read_file(folder / "runs") == "\n");
}

BOOST_FIXTURE_TEST_CASE(a_keeper_hangs_up_when_nobody_calls, kept_job) {
  const std::string command =
      fmt::format("trap 'echo hung up > {0}' HUP; echo > {0}; sleep 100 & wait", signals.path());
  BOOST_TEST(
      !ask({.what = kind::open, .terminal = 1, .wish = {.command = command, .lease_ms = 1000}}).failed);
  signals.read_line();
  BOOST_TEST(signals.read_line() == "hung up");
  BOOST_TEST(ask({.what = kind::read, .terminal = 1}).failed.text == "the machine has closed the terminal");
}

BOOST_FIXTURE_TEST_CASE(a_job_has_sixteen_terminals_at_most, kept_job) {
  for (std::uint64_t number = 0; number < 16; ++number)
    BOOST_TEST(!ask({.what = kind::open, .terminal = number}).failed);
  BOOST_TEST(harness::mentions(ask({.what = kind::open, .terminal = 16}).failed.text, "16 terminals"));
  ask({.what = kind::close, .terminal = 3});
  BOOST_TEST(!ask({.what = kind::open, .terminal = 16}).failed);
}

BOOST_AUTO_TEST_SUITE_END()
