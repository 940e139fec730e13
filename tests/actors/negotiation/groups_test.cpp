#include <boost/test/unit_test.hpp>

#include "actors/manager/messages.hpp"
#include "tests/actors/negotiation/shared_pool.hpp"

namespace troupe::testing {

using namespace actors;

BOOST_AUTO_TEST_SUITE(groups)

const std::string two_groups = "NUM_CPUS = 10\nGROUP_NAMES = a, b\nGROUP_QUOTA_a = 5\nGROUP_QUOTA_b = 5\n";
using lines = std::vector<std::string>;

BOOST_AUTO_TEST_CASE(a_cycle_skips_a_group_that_stale_counts_leave_empty) {
  shared_pool node(two_groups +
                   "CLAIM_WORKLIFE = 0\nNEGOTIATOR_CONSIDER_PREEMPTION = false\n"
                   "NEGOTIATOR_DEBUG = D_FULLDEBUG\nGROUP_QUOTA_ROUND_ROBIN_RATE = 1\n");
  const auto steps = [&] { return node.logged({"RR iter", "skipping, no sub", "Filtering"}); };
  std::map<std::string, int> mail_to;
  node.filters.emplace_back([&](const address& to, const envelope&) { return ++mail_to[to.name] > 0; });
  node.host.usual.runs_for = 2s;
  node.settle();
  node.log_lines.clear();
  node.submit_as("a.u1", 2);
  lines first_cycle = steps();
  first_cycle.resize(2);
  BOOST_TEST(first_cycle == (lines{"group quotas: entering RR iteration n= 1",
                                   "group quotas: entering RR iteration n= 2"}),
             boost::test_tools::per_element());
  BOOST_TEST(node.running() == "a.u1=2");

  // The jobs end, and the machine says so, but their submitter's last word is still "running 2, idle 0".
  node.drop<submitter_demand>(1000);
  node.pass(10s);
  BOOST_TEST(node.states() == "");
  const std::size_t grants = node.sent<claims_granted>();
  node.log_lines.clear();
  node.set(account_action::set_factor, "other", 1000);  // Any change starts a cycle.
  node.settle();
  BOOST_TEST(steps() == (lines{"group quotas: entering RR iteration n= 1",
                               "Filtering submitter a.u1@example.org with no idle jobs",
                               "group quotas: entering RR iteration n= 2",
                               "Group a - skipping, no submitters (usage=0)",
                               "group quotas: entering RR iteration n= 0"}),
             boost::test_tools::per_element());
  BOOST_TEST(node.logged({"BEGIN NEGOTIATION"}).size() == 1U);
  BOOST_TEST(node.logged({"Group b - BEGIN", "Matched"}).empty());
  BOOST_TEST(!node.logged({"Group b - skipping, zero slots allocated"}).empty());
  BOOST_TEST(node.sent<claims_granted>() == grants);

  node.pass(10min);  // By now the silent submitter is forgotten.
  const int told = mail_to["group/a"];
  node.pass(1h);
  BOOST_TEST(mail_to["group/a"] == told);
  BOOST_TEST(mail_to["group/b"] + mail_to["group/<none>"] == 0);
  BOOST_TEST(node.actors_named("group/") == 1U);
}

BOOST_AUTO_TEST_CASE(a_cycle_logs_one_line_and_an_idle_pool_none) {
  shared_pool node(two_groups);
  node.settle();
  node.log_lines.clear();
  node.submit_as("a.u1", 2);
  node.pass(1h);
  BOOST_TEST(node.logged({"Cycle", "roup"}) ==
                 lines{"Cycle: submitters=1 machines=1 matches=2 recalls=0 preemptions=0"},
             boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(a_quota_holds_on_a_partitionable_slot) {
  shared_pool node(two_groups);
  node.submit_as("a.u1", 20);
  node.submit_as("b.u2", 9, "request_cpus = 2");
  BOOST_TEST(node.running() == "a.u1=5 b.u2=2");
  BOOST_TEST(node.why("1.19").summary ==
             "The job waits for the quota of group a: 5 of 5 are in use, and it needs 1.");
}

BOOST_AUTO_TEST_CASE(a_job_that_its_quota_can_never_admit_blocks_nobody) {
  shared_pool node(two_groups);
  node.submit_as("a.u1", 1, "request_cpus = 8\npriority = 9");
  node.submit_as("a.u1", 9);
  BOOST_TEST(node.running() == "a.u1=5");
  BOOST_TEST(node.why("1.0").stuck);
}

BOOST_AUTO_TEST_CASE(a_cycle_sees_a_whole_release_at_once) {
  // The machine reads an attribute that the first reports lack, so both submitters must also regroup.
  shared_pool node("NUM_CPUS = 12\nSTART = TARGET.Project =!= \"banned\"");
  node.set(account_action::set_factor, "bob", 3000);
  node.submit_as("ann", 30, "hold = true");
  node.submit_as("bob", 30, "hold = true");
  node.release("all");
  BOOST_TEST(node.running() == "ann=9 bob=3");
}

BOOST_AUTO_TEST_CASE(no_cycle_starts_on_a_part_of_a_command) {
  shared_pool node;
  node.submit_as("ann", 9, "hold = true");
  node.submit_as("bob", 9, "hold = true");
  node.drop<submitter_demand>();
  node.release("all");
  node.pass(1s);
  BOOST_TEST(node.running() == "");
  node.pass(10s);  // The lost part is not awaited for ever.
  BOOST_TEST(node.host.running() == 4U);
}

BOOST_AUTO_TEST_CASE(a_trial_configuration_changes_nothing) {
  shared_pool node(two_groups);
  node.submit_as("a.u1", 20);
  node.settle();
  const auto allocation = [&](std::optional<std::string> trial) {
    return node.call<quotas_found>(find_quotas{std::move(trial)}, names::negotiator)
        .groups.at(1)
        ->real("Allocated")
        .value();
  };
  BOOST_TEST(allocation("GROUP_NAMES = a\nGROUP_QUOTA_a = 7") == 7);
  BOOST_TEST(allocation({}) == 5);
  BOOST_CHECK_THROW(allocation("GROUP_NAMES = a\nGROUP_QUOTA_a = -1"), refused);
  BOOST_TEST(node.running() == "a.u1=5");
}

BOOST_AUTO_TEST_CASE(only_members_may_use_a_group) {
  shared_pool node(two_groups + "GROUP_USERS_b = bob\n");
  BOOST_CHECK_THROW(node.submit_as("b.ada", 1), refused);
  BOOST_CHECK_THROW(node.submit("+AccountingGroup = strcat(\"b\", \".ada\")\nqueue"), refused);
  BOOST_CHECK_THROW(node.submit("accounting_group = $(g)\nqueue g in a, b"), refused);
  const std::string id = std::to_string(node.submit_as("a.ada", 1, "hold = true"));
  BOOST_CHECK_THROW(node.edit(id, "AccountingGroup", "\"B.ada\""), refused);
  BOOST_TEST(node.edit(id, "AccountingGroup", "\"a.other\"").changed == 1);
  node.user = {"bob"};
  node.submit_as("b.bob", 1);
  BOOST_TEST(node.running() == "b.bob=1");
}

BOOST_AUTO_TEST_CASE(the_queue_answers_while_a_cycle_is_held_up) {
  shared_pool node;
  node.drop<manager::poll_group>();
  node.submit_as("ann", 2);
  node.settle();
  const time_point before = node.now();
  node.submit_as("bob", 1);
  BOOST_TEST(node.hold("1.0").changed == 1);
  BOOST_TEST(node.states() == "HII");
  BOOST_TEST((node.now() == before));
  BOOST_TEST(node.sent<manager::poll_group>() == 1U);
}

BOOST_AUTO_TEST_CASE(cycles_go_on_between_costly_questions) {
  shared_pool node;
  node.settle();
  const shared_ad job = share(
      {{"Requirements",
        classad::parse_expr(
            R"(regexp("(a+)+b", strcat("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!b", TARGET.Name)))")}});
  for (int count = 0; count < 3; ++count) node.ask(names::negotiator, explain_job{"eve@example.org", job});
  const std::size_t surveys = node.sent<manager::find_standings>();
  node.settle();
  BOOST_TEST(node.sent<job_explained>() == 3U);
  BOOST_TEST(node.sent<manager::find_standings>() == surveys + 3);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::testing
