// HTCondor's lists, as the gateway reads them, and the book of tokens.
#include <boost/test/unit_test.hpp>

#include "actors/gateway/policy.hpp"
#include "actors/gateway/token_book.hpp"
#include "runtime/system/error.hpp"
#include "tests/scratch_folder.hpp"

using namespace troupe;
using namespace troupe::actors::gateway;
using namespace std::chrono_literals;

BOOST_AUTO_TEST_SUITE(access_rules)

const visitor ada{{"ada@lab.example"}, {"192.0.2.7"}, {"bird.lab.example"}};

/// The letters of: reads, writes, administers, rules jobs.
std::string rights(const std::string& knobs, bool super_user = false, bool by_token = false) {
  const standing rank = policy(config::settings::from_text(knobs), "SCHEDD").judge(ada, super_user, by_token);
  return std::string(rank.barred_from_reading.empty() ? "r" : "") +
         (rank.barred_from_writing.empty() ? "w" : "") + (rank.administers ? "a" : "") +
         (rank.rules_jobs ? "j" : "");
}

BOOST_AUTO_TEST_CASE(entries_name_users_hosts_and_networks) {
  for (const std::string entry : {"*", "*/*", "ada@*", "ADA@lab.example", "*@lab.example/*.lab.example",
                                  "ada/*", "*.example", "192.0.2.7", "192.0.*", "192.0.2.0/24", "0.0.0.0/0",
                                  "*/192.0.2.0/255.255.255.0", "bo@*, ada@*/192.0.2.4/30"}) {
    BOOST_TEST(rights("ALLOW_WRITE = " + entry) == "rw", entry);
    BOOST_TEST(rights("DENY_WRITE = " + entry) == "r", entry);
  }
  for (const std::string entry : {"bo@*", "ada@other.example", "adam@*", "ada@*/192.0.3.*", "192.0.2.70",
                                  "*.org", "192.0.2.8/29", "*/{:local_ips:}", "2001:db8::/32"}) {
    BOOST_TEST(rights("ALLOW_WRITE = " + entry) == "r", entry);
    BOOST_TEST(rights("DENY_WRITE = " + entry) == "rw", entry);
  }
  for (const std::string entry : {"+staff", "192.0.2.0/33", "192.0.2.0/x", "192.0.2", "ada@*/"})
    BOOST_CHECK_THROW(rights("DENY_WRITE = " + entry), input_error);
}

BOOST_AUTO_TEST_CASE(denial_wins_and_higher_lists_imply_lower_ones) {
  for (const auto& [knobs, expected] : std::vector<std::pair<std::string, std::string>>{
           {"", "rw"},
           {"ALLOW_READ = bo@*", ""},
           {"ALLOW_READ = bo@*\nALLOW_WRITE = ada@*", "rw"},
           {"ALLOW_WRITE = *\nDENY_READ = ada@*", ""},
           {"ALLOW_WRITE = bo@*\nALLOW_ADMINISTRATOR = ada@*", "rwaj"},
           {"ALLOW_ADMINISTRATOR = 192.0.2.7", "rwa"},
           {"ALLOW_ADMINISTRATOR = *\nDENY_ADMINISTRATOR = ada@*\nALLOW_WRITE = bo@*", "r"},
           {"SCHEDD.ALLOW_WRITE = bo@*\nALLOW_WRITE = *", "r"},
           {"ALLOW_WRITE_SCHEDD = bo@*\nALLOW_WRITE = *", "r"},
           {"use SECURITY : Recommended", "rw"}}) {
    BOOST_TEST(rights(knobs) == expected, knobs << " gives " << rights(knobs));
  }
  BOOST_TEST(rights("", true) == "rwaj");
  BOOST_TEST(rights("ALLOW_WRITE = bo@*\nALLOW_ADMINISTRATOR = bo@*", true) == "rj");
  BOOST_TEST(rights("DENY_ADMINISTRATOR = ada@*", true) == "rw");
}

BOOST_AUTO_TEST_CASE(authentication_methods_decide_whether_tokens_count) {
  BOOST_TEST(rights("SEC_DEFAULT_AUTHENTICATION_METHODS = FS", true, true) == "");
  BOOST_TEST(rights("SEC_DEFAULT_AUTHENTICATION_METHODS = FS, IDTOKENS", true, true) == "rwaj");
  BOOST_TEST(rights("SEC_WRITE_AUTHENTICATION_METHODS = FS", false, true) == "r");
  BOOST_TEST(rights("SEC_DEFAULT_AUTHENTICATION_METHODS = FS") == "rw");
}

BOOST_AUTO_TEST_CASE(tokens_expire_and_stay_revoked) {
  const testing::scratch_folder folder;
  const token_book::time_point now{1'000'000s};
  token_book book(folder.path());
  const std::string kept = book.issue("ada lovelace", now, 60s);
  const std::string revoked = book.issue("bo", now, 60s);
  BOOST_TEST(book.revoke([](const net::token_claims& each) { return each.subject == "bo"; }, now) == 1U);

  const token_book after_restart(folder.path());
  BOOST_TEST(after_restart.holder(after_restart.verify(kept, now).id, now).value() == "ada lovelace");
  BOOST_CHECK_THROW(after_restart.verify(revoked, now), input_error);
  BOOST_CHECK_THROW(after_restart.verify(kept, now + 60s), input_error);
  BOOST_TEST(after_restart.list(now + 60s).empty());
  std::filesystem::remove(folder / "token.list");
  BOOST_CHECK_THROW(token_book(folder.path()).verify(kept, now), input_error);
}

BOOST_AUTO_TEST_SUITE_END()
