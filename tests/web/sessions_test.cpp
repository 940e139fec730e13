#include <boost/test/unit_test.hpp>

#include "actors/gateway/browser_guard.hpp"
#include "actors/gateway/sign_in_links.hpp"
#include "actors/gateway/token_book.hpp"
#include "runtime/system/error.hpp"
#include "tests/scratch_folder.hpp"

namespace troupe::actors::gateway {
namespace {

using namespace std::chrono_literals;
const auto morning = std::chrono::system_clock::from_time_t(1'700'000'000);

BOOST_AUTO_TEST_CASE(a_link_is_good_once_and_not_for_long) {
  sign_in_links links;
  const std::string code = links.issue("ada", "", morning);
  BOOST_TEST(links.redeem(code, morning + 299s).value().user == "ada");
  BOOST_TEST(!links.redeem(code, morning + 299s));
  BOOST_TEST(!links.redeem(links.issue("ada", "", morning), morning + 300s));
}

BOOST_AUTO_TEST_CASE(unused_links_are_limited_for_each_user) {
  sign_in_links links;
  for (int count = 0; count < sign_in_links::most_for_a_user; ++count) links.issue("ada", "", morning);
  BOOST_CHECK_THROW(links.issue("ada", "", morning), input_error);
  BOOST_CHECK_NO_THROW(links.issue("bob", "", morning));
  BOOST_CHECK_NO_THROW(links.issue("ada", "", morning + sign_in_links::lifetime));
}

BOOST_AUTO_TEST_CASE(a_session_ends_with_the_token_that_asked_for_it) {
  const testing::scratch_folder folder;
  token_book book(folder.path());
  const auto issue = [&](std::chrono::seconds lifetime, const std::string& parent) {
    return book.verify(book.issue("ada", morning, lifetime, parent), morning);
  };
  const net::token_claims login = issue(1h, "");
  const net::token_claims other = issue(1h, "");
  const net::token_claims session = issue(24h, issue(24h, login.id).id);
  BOOST_TEST(session.expires == login.expires);

  token_book reopened(folder.path());
  BOOST_TEST(reopened.revoke([&](const net::token_claims& each) { return each.id == login.id; }, morning) ==
             1U);
  BOOST_TEST(!reopened.holder(session.id, morning));
  BOOST_TEST(reopened.holder(other.id, morning).has_value());
  BOOST_CHECK_THROW(reopened.issue("ada", morning, 1h, login.id), input_error);
}

BOOST_AUTO_TEST_CASE(plain_http_needs_an_address_or_a_name_of_this_machine) {
  const browser_guard guard({"localhost", "submit.example.org"});
  const auto passes = [&](const char* host, bool secure = false) {
    return !guard.check_host({.headers = {{"Host", host}}}, secure);
  };
  for (const char* host : {"127.0.0.1:80", "LOCALHOST", "[::1]:80", "submit.example.org:9619"})
    BOOST_TEST(passes(host), host);
  for (const char* host :
       {"", "example.org", "localhost.example.org", "127.0.0.1.example.org:80", "[", "[x]"})
    BOOST_TEST(!passes(host), host);
  BOOST_TEST(passes("alias.example.org", true));
}

BOOST_AUTO_TEST_CASE(each_port_has_its_own_cookie) {
  const net::request head{.headers = {{"Host", "localhost:81"}, {"Cookie", "troupe_8=a; troupe_81=b; c=d"}}};
  BOOST_TEST(session_token(head) == "b");
  BOOST_TEST(session_cookie(head, true, "b", 1min).ends_with("; Secure"));
}

}  // namespace
}  // namespace troupe::actors::gateway
