#include <boost/test/unit_test.hpp>

#include "tests/system/pool.hpp"

namespace troupe::testing {

BOOST_AUTO_TEST_SUITE(share_commands)

struct grouped_pool : pool {
  grouped_pool() : pool({.knobs = "UID_DOMAIN = example.org\nGROUP_NAMES = a\nGROUP_QUOTA_a = 1\n"}) {}

  void check(const std::string& line, std::string_view part) const {
    const std::string text = output(line + " 2>&1 | tr -s ' '");
    BOOST_TEST(text.find(part) != std::string::npos, line << " printed:\n" << text);
  }
};

BOOST_FIXTURE_TEST_CASE(why_and_quotas_tell_of_a_full_group, grouped_pool) {
  submit("executable = /bin/sleep\narguments = 600\naccounting_group = a\nqueue 4");
  await("started", "1.0");
  check("troupe why 1.1", "1.1: The job waits for the quota of group a");
  check("condor_q -better-analyze", "1.1 and 2 more like it");
  check("troupe why 1.0", "is running on");
  check("troupe quotas", " a 1 no 1 1 4 1 1");
  write("wider.conf", "N = 3\nGROUP_NAMES = a\nGROUP_QUOTA_a = $(N)\n");
  check("troupe quotas --config wider.conf", " a 3 no 3 3 4 3 1");
  write("bad.conf", "GROUP_NAMES = a\nGROUP_QUOTA_a = -1\n");
  check("troupe quotas --config bad.conf", "bad.conf, line 2");

  output("condor_hold 1.2 && condor_rm 1.3");
  check("troupe why 1.2", "troupe release 1.2");
  check("troupe why 1.3", "was removed");
  check("troupe why 9.0", "there is no job 9.0");
}

BOOST_FIXTURE_TEST_CASE(userprio_keeps_what_it_sets, grouped_pool) {
  check("troupe userprio -setfactor a.ada@example.org 2000",
        "factor of a.ada@example.org was set to 2000.000000");
  check("troupe userprio -setceiling a.ada@example.org 7", "was set to 7");
  check("troupe userprio -setfactor ada 2000", "give the full name");
  check("troupe userprio -setfactor ada@example.org 0.5", "needs a value from 1");
  kill_node();
  start_node();
  check("troupe userprio a.ada -af Priority Ceiling", "1000.0 7");
  check("troupe userprio -allusers", "\n ada@example.org 1000.00 2000.00 0 0.00 7.00");
  check("troupe userprio -delete a.ada@example.org", "was deleted");
  check("troupe userprio -allusers", "Number of users: 0");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::testing
