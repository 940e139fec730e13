#include <boost/test/unit_test.hpp>

#include "tests/system/checks.hpp"
#include "tests/system/pool.hpp"

namespace troupe::testing {

BOOST_AUTO_TEST_SUITE(requests)

BOOST_AUTO_TEST_CASE(the_suggested_request_is_enough_and_gets_no_further_advice) {
  pool here({.personal = true});
  here.copy_in(TROUPE_EXAMPLES "/requests");
  const std::string generous = here.output("troupe run generous.sub");
  BOOST_TEST(holds(generous, "  peak     memory 15"));
  BOOST_TEST(holds(generous, "  try      request_memory = 256MB, so that more jobs can run at once\n"));
  const std::string fitting = here.output("troupe run generous.sub memory=256MB");
  BOOST_TEST(holds(fitting, " MB of 256 MB"));
  BOOST_TEST(!holds(fitting, "  try "));
  BOOST_TEST(!holds(here.output("troupe watch 1 2"), "  peak "));
  here.stop_node();
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::testing
