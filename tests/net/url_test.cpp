#include "net/url.hpp"

#include <boost/test/unit_test.hpp>

#include "runtime/system/error.hpp"

using namespace troupe;

BOOST_AUTO_TEST_SUITE(url)

BOOST_AUTO_TEST_CASE(every_byte_comes_back) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  const net::query_map query{{bytes, bytes}, {"empty", ""}};
  const std::string text = net::format_target('/' + bytes, query);
  BOOST_TEST(text.find_first_of(" \r\n#") == std::string::npos);
  BOOST_TEST(net::parse_target(text).path == '/' + bytes);
  BOOST_TEST((net::parse_target(text).query == query));
}

BOOST_AUTO_TEST_CASE(a_plus_is_a_space_in_the_query_only) {
  const auto parsed = net::parse_target("/a+b?c=x+%2b==1&&flag");
  BOOST_TEST(parsed.path == "/a+b");
  BOOST_TEST((parsed.query == net::query_map{{"c", "x +==1"}, {"flag", ""}}));
}

BOOST_AUTO_TEST_CASE(broken_escapes_and_repeated_names_are_refused) {
  for (const char* text : {"/%", "/%4", "/%4g", "/?a=%-1", "/?a=1&a=2"})
    BOOST_CHECK_THROW(net::parse_target(text), input_error);
}

BOOST_AUTO_TEST_CASE(an_error_is_json_whatever_its_cause_holds) {
  BOOST_TEST(net::error_response(400, "\"a\"\n\xff").body == "{\"error\":\"\\\"a\\\"\\n\xef\xbf\xbd\"}\n");
}

BOOST_AUTO_TEST_SUITE_END()
