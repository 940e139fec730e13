#include <fmt/format.h>

#include <boost/test/unit_test.hpp>

#include "actors/queue/policy/letter.hpp"
#include "actors/queue/policy/mailer.hpp"
#include "tests/actors/pool/checks.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(mail)

constexpr const char* with_mail = "MAIL = /bin/mail\nEMAIL_DOMAIN = example.org\n";

/// The subjects of all the messages so far, without their common start.
std::string subjects(const pool& site) {
  std::string all;
  for (const auto& [job, order] : site.host.launches) {
    if (job.cluster == 0) all += order.arguments.at(6).substr(std::string_view("[Troupe] Job ").size()) + ';';
  }
  return all;
}

BOOST_AUTO_TEST_CASE(each_choice_has_its_events) {
  const std::string ends =
      "1.0 has exited with code 0;1.1 has exited with code 2;1.2 was killed by signal 9;";
  const std::pair<const char*, std::string> expected[]{
      {"Never", ""},
      {"Always", ends},
      {"Complete", ends},
      {"Error", "1.1 has exited with code 2;1.2 was killed by signal 9;1.3 is held;"},
      {"Start", "1.0 has started;1.1 has started;1.2 has started;1.4 has started;"}};
  for (const auto& [choice, wanted] : expected) {
    pool site(fmt::format("{}NUM_CPUS = 1\nJOB_DEFAULT_NOTIFICATION = {}", with_mail, choice));
    site.host.scripts = {{{1, 1}, {{.exit_code = 2}}},
                         {{1, 2}, {{.signal = 9}}},
                         {{1, 3}, {{.fails_at = process::start_stage::execute}}},
                         {{1, 4}, {{.runs_for = 24h}, {.runs_for = 24h}}}};
    site.submit("queue 5");
    site.pass(10min);
    site.hold("1.4");
    site.release("1.4");
    site.pass(10min);
    site.remove("1");
    site.drain();
    BOOST_TEST(subjects(site) == wanted);
  }
}

BOOST_AUTO_TEST_CASE(nothing_is_sent_before_the_commit) {
  pool site(with_mail);
  site.host.scripts[{1, 0}] = {{.runs_for = 1min}};
  site.submit("notification = Complete\nqueue");
  site.pass(30s);
  site.disk_stalled = true;
  site.pass(5min);
  BOOST_TEST(subjects(site) == "");
  site.disk_stalled = false;
  site.drain();
  BOOST_TEST(subjects(site) == "1.0 has exited with code 0;");
}

BOOST_AUTO_TEST_CASE(a_program_that_hangs_is_ended_and_few_run_at_once) {
  pool site(with_mail);
  site.host.usual.runs_for = 24h;
  for (int proc = 0; proc < 10; ++proc) site.host.scripts[{1, proc}] = {{}};
  site.submit("notification = Complete\nqueue 10");
  site.pass(30s);
  BOOST_TEST(site.states() == "");
  BOOST_TEST(site.host.running() == actors::queue::mailer::most_at_once);
  site.pass(3min);
  BOOST_TEST(site.host.launches.size() == 20U);
  BOOST_TEST(site.logged("Cannot send mail for job 1.9: the program ran for 60 s"));
  BOOST_TEST(is_at_rest(site));
}

BOOST_AUTO_TEST_CASE(a_server_that_stops_first_sends_the_mail_that_it_can) {
  for (const auto takes : {2s, 50s}) {
    pool site(with_mail);
    site.host.usual.runs_for = takes;
    for (int proc = 0; proc < 10; ++proc) site.host.scripts[{1, proc}] = {{}};
    site.submit("notification = Complete\nqueue 10");
    site.settle();
    const auto began = site.now();
    site.stop();
    BOOST_TEST((site.now() - began <= actors::queue::mailer::parting_time));
    BOOST_TEST(site.host.launches.size() == (takes == 2s ? 20U : 14U));
    BOOST_TEST(site.logged("Dropping the mail that waits") == (takes != 2s));
  }
}

BOOST_AUTO_TEST_CASE(addresses_are_plain_or_refused) {
  for (const char* address : {"ada", "a.b+c_d-e@x-y.example", "_svc@host"})
    BOOST_TEST(actors::queue::is_mail_address(address), address);
  for (const char* address : {"", "-f", "+folder", "/etc/passwd", "|id", "a@", "@b", "a@b@c", "a\nBcc:x",
                              "a@-b", "<a@b>", "a;b", "a%b@c", "a!b", "\xC3\xA9@b"}) {
    BOOST_TEST(!actors::queue::is_mail_address(address), address);
  }
  pool site(std::string(with_mail) + "START = false");
  BOOST_TEST(refusal_of([&] { site.submit("notification = Error\n+NotifyUser = strcat(\"a\")\nqueue"); }) !=
             "");
  site.submit("notify_user = <your address>\nqueue");
  BOOST_TEST(mentions(refusal_of([&] { site.edit("1", "NotifyUser", "\"-C/x\""); }), "notify_user must be"));
  site.edit("1", "JobNotification", "3");
  site.edit("1", "PeriodicHold", "true");
  site.pass(2min);
  BOOST_TEST(site.logged("Cannot send mail for job 1.0: notify_user must be"));
  BOOST_TEST(site.host.launches.empty());
}

BOOST_AUTO_TEST_SUITE_END()
