// Whose rights a keeper and its jobs have on a node with root.
#include <fmt/format.h>

#include "runtime/process/launch/identity.hpp"
#include "tests/runtime/process/harness.hpp"

using namespace troupe::process;
using namespace troupe::process::harness;

namespace {

struct accounts_fixture : node_fixture {
  std::string answer(keeper_client& keeper, const std::string& command) const {
    keeper.run(shell("echo $(" + command + ") > " + signals.path()));
    return signals.read_line();
  }

  std::string ids_for(const std::string& owner, slot_uids range) {
    keeper_client keeper(*node, execute, job_account_name(owner, range));
    return answer(keeper, "grep -E '^(Uid|Groups|CapPrm)' /proc/$$/status | cut -f2-; id -g");
  }

  /// All four uids, the groups, no capabilities, and the gid.
  static std::string ids(const std::string& id, const std::string& groups = "") {
    return fmt::format("{0} {0} {0} {0} {1}0000000000000000 {0}", id, groups);
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(job_accounts, accounts_fixture, *boost::unit_test::precondition(has_root))

BOOST_AUTO_TEST_CASE(an_owner_without_a_fit_account_gets_a_slots_uid) {
  BOOST_TEST(ids_for("daemon", {61100, 61100}) == ids("1", "1 "));
  BOOST_TEST(ids_for("root", {61101, 61101}) == ids("61101"));
  BOOST_TEST(ids_for("no-such-account", {61102, 61102}) == ids("61102"));
  BOOST_TEST(ids_for("daemon:1-1", {61103, 61103}) == ids("61103"));
}

BOOST_AUTO_TEST_CASE(a_slots_uid_is_nobody_elses) {
  keeper_client taken(*node, execute, job_account_name("", {1, 2}));
  BOOST_TEST(mentions(taken.expect<keeper_lost>().cause, "no uid of 1-2 is free"));

  const std::string account = job_account_name("", {61110, 61111});
  keeper_client first(*node, execute, account);
  keeper_client second(*node, execute, account);
  BOOST_TEST(answer(first, "id -u") != answer(second, "id -u"));
  keeper_client third(*node, execute, account);
  BOOST_TEST(mentions(third.expect<keeper_lost>().cause, "is free"));
}

BOOST_AUTO_TEST_CASE(a_dead_keepers_sandbox_is_closed_to_the_next_user_of_its_uid) {
  const auto left = folder.write("execute/keeper-0123456789abcdef/scratch/secret", "x");
  BOOST_REQUIRE(::chown(left.parent_path().parent_path().c_str(), 61120, 61120) == 0);
  keeper_client next(*node, execute, job_account_name("", {61120, 61120}));
  BOOST_TEST(mentions(answer(next, "cat " + left.string() + " 2>&1"), "Permission denied"));
}

BOOST_AUTO_TEST_CASE(a_slots_uid_runs_nothing_in_place) {
  keeper_client stranger(*node, execute, job_account_name("", {61130, 61139}));
  stranger.send(run_job{.executable = "/bin/true", .working_folder = "/"});
  BOOST_TEST((stranger.expect<start_failed>().stage == start_stage::account));
}

BOOST_AUTO_TEST_CASE(a_job_has_no_hold_on_its_keeper) {
  for (const char* owner : {"daemon", ""}) {
    keeper_client keeper(*node, execute, job_account_name(owner, {61140, 61149}));
    BOOST_TEST(mentions(answer(keeper, "kill -STOP $PPID 2>&1"), "not permitted"));
    BOOST_TEST(mentions(answer(keeper, "cat /proc/$PPID/mem 2>&1"), "Permission denied"));
    keeper.start(shell("exec sleep 1000"));
    keeper.send(renew_lease{1});
    BOOST_TEST(keeper.expect<job_ended>().lease_expired);
  }
}

BOOST_AUTO_TEST_CASE(a_keeper_opens_nothing_that_its_job_could_not) {
  const std::string secret = folder.write("closed/secret", "x");
  ::chmod((folder / "closed").c_str(), 0700);
  keeper_client keeper(*node, execute, job_account_name("daemon", {61150, 61150}));
  for (const run_job& job : {run_job{.executable = "/bin/true", .working_folder = folder / "closed"},
                             run_job{.executable = "/bin/true", .input = secret},
                             run_job{.executable = "/bin/true", .output = secret}}) {
    keeper.send(job);
    BOOST_TEST(keeper.expect<start_failed>().cause.number == EACCES);
  }
}

BOOST_AUTO_TEST_SUITE_END()
