#include <boost/test/unit_test.hpp>

#include "tests/actors/negotiation/shared_pool.hpp"

namespace troupe::testing {

using namespace actors;

BOOST_AUTO_TEST_SUITE(accounts)

BOOST_AUTO_TEST_CASE(usage_decays_and_outlives_a_power_cut, *boost::unit_test::tolerance(0.02)) {
  shared_pool node("PRIORITY_HALFLIFE = 3600");
  node.host.usual.runs_for = 1h;
  node.set(account_action::set_factor, "ann", 100);
  node.submit_as("ann", 4);
  node.pass(1h + 2min);
  node.cut_power();
  node.pass(58min);
  const classad::ad ann = node.account("ann");
  BOOST_TEST(ann.real("Priority").value() == 100 * (0.25 + 2) / 2);
  BOOST_TEST(ann.real("WeightedAccumulatedUsage").value() == 4 * 3600.0);
}

BOOST_AUTO_TEST_CASE(a_setting_is_answered_only_once_it_is_on_disk) {
  shared_pool node;
  node.settle();
  node.disk_stalled = true;
  const auto ticket =
      node.ask(names::accountant, change_account{account_action::set_ceiling, "ann@example.org", 1});
  node.pass(5s);
  BOOST_TEST(node.answer(ticket) == nullptr);
  node.disk_stalled = false;
  node.await_answer(ticket);
  node.cut_power();
  node.submit_as("ann", 4);
  BOOST_TEST(node.running() == "ann=1");
}

BOOST_AUTO_TEST_CASE(a_leased_ceiling_ends_by_itself) {
  shared_pool node;
  node.set(account_action::set_ceiling, "ann", 3);
  node.set(account_action::set_ceiling, "ann", 1, /*lease=*/100);
  BOOST_CHECK_THROW(node.set(account_action::set_ceiling, "ann", 2, /*lease=*/100), refused);
  node.submit_as("ann", 4);
  BOOST_TEST(node.running() == "ann=1");
  node.pass(3min);
  BOOST_TEST(node.running() == "ann=3");
}

BOOST_AUTO_TEST_CASE(a_floor_is_served_first_and_a_nice_user_last) {
  shared_pool node;
  node.set(account_action::set_factor, "bob", 1e6);
  node.set(account_action::set_floor, "bob", 3);
  node.submit("nice_user = true\nhold = true\nqueue 9");
  node.submit_as("ann", 9, "hold = true");
  node.submit_as("bob", 9, "hold = true");
  node.release("all");
  BOOST_TEST(node.running() == "ann=1 bob=3");
  BOOST_TEST(node.account("nice-user.ada").real("PriorityFactor").value() == 1e10);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::testing
