#include "runtime/system/text.hpp"

#include <boost/test/unit_test.hpp>

using namespace troupe;

BOOST_AUTO_TEST_SUITE(text)

BOOST_AUTO_TEST_CASE(lists_drop_blanks_and_empty_items) {
  BOOST_TEST(split_list(" a b ,, c, ", ",") == (std::vector<std::string>{"a b", "c"}));
}

BOOST_AUTO_TEST_CASE(an_integer_is_the_whole_text) {
  BOOST_TEST(to_integer("-12").value() == -12);
  BOOST_TEST(!to_integer("12x"));
  BOOST_TEST(!to_integer(""));
  BOOST_TEST(!to_integer("99999999999999999999"));
}

BOOST_AUTO_TEST_CASE(the_nearest_name_is_close_or_absent) {
  const std::array<std::string_view, 3> names{"output", "request_memory", "log"};
  BOOST_TEST(nearest_name("Ouptut", names).value() == "output");
  BOOST_TEST(nearest_name("request_memroy", names).value() == "request_memory");
  BOOST_TEST(!nearest_name("seed", names));
}

BOOST_AUTO_TEST_SUITE_END()
