// Two real accounts on a configured node with root.
#include <unistd.h>

#include "tests/system/checks.hpp"
#include "tests/system/privileges.hpp"

using namespace troupe;
using namespace troupe::testing;
namespace fs = std::filesystem;

BOOST_AUTO_TEST_SUITE(users, *boost::unit_test::precondition(may_switch_accounts))

/// The pool's own user is `daemon`; this one has a folder that only it can enter.
struct second_user {
  explicit second_user(const pool& where) : site(where) {
    site.write("theirs/secret", "private\n");
    fs::permissions(site / "theirs", fs::perms::owner_all);
    BOOST_REQUIRE(::chown((site / "theirs").c_str(), who.uid, who.gid) == 0);
  }

  std::string output(const std::string& line, const std::string& input = "") const {
    invocation call = site.command("cd theirs && " + line, input);
    call.user = who;
    const outcome result = child_process(call).finish();
    return result.out + result.err;
  }

  const pool& site;
  account who = account::named("bin");
};

BOOST_AUTO_TEST_CASE(each_job_runs_as_its_owner_and_hides_from_the_others) {
  pool site({.with_root = true});
  const second_user other(site);
  other.output("condor_submit", "shell = id -un\noutput = who\nqueue\n");
  site.await("terminated");
  BOOST_TEST(site.read("theirs/who") == "bin\n");

  intercom talk(site);
  const std::string job = site.submit("should_transfer_files = YES\ngetenv = HOME\noutput = who",
                                      "id -un; echo $$ $PWD > $HOME/said; read line < $HOME/told");
  const auto said = split_list(talk.said.read_line());
  BOOST_TEST(holds(other.output("cat /proc/" + said.at(0) + "/environ"), "Permission denied"));
  BOOST_TEST(holds(other.output("ls " + said.at(1)), "Permission denied"));
  site.output("echo > told");
  site.await("terminated", job);
  BOOST_TEST(site.read("who") == "daemon\n");
}

BOOST_AUTO_TEST_CASE(another_uid_domain_means_a_slots_uid_and_a_sandbox) {
  pool site({.knobs = "STARTD.UID_DOMAIN = elsewhere.example\nSLOT_UID_FIRST = 61000\nSLOT_UID_LAST = 61009",
             .with_root = true});
  const std::string stranded = site.submit("executable = /bin/true\nshould_transfer_files = NO");
  run_job(site, "output = out", "id -u; pwd; echo made > result");
  BOOST_TEST(site.read("out").starts_with("6100"));
  BOOST_TEST(holds(site.read("out"), "/scratch"));
  BOOST_TEST(site.output("stat -c %U result") == "daemon\n");
  BOOST_TEST(site.attribute(stranded, "JobStatus") == "1");
}

BOOST_AUTO_TEST_CASE(no_link_or_remap_reaches_what_the_owner_could_not) {
  pool site({.with_root = true});
  const second_user other(site);
  const std::string secret = site / "theirs/secret";
  site.output("mkdir mine && ln -s " + secret + " mine/link && ln -s " + secret + " result");
  const auto expect_denial = [&](const std::string& commands, const std::string& script) {
    const job_event end = site.await_end(site.submit("should_transfer_files = YES\n" + commands, script));
    BOOST_TEST(holds(end.reason, "Permission denied"), commands);
  };
  expect_denial("transfer_input_files = mine", "true");
  expect_denial("transfer_output_files = stolen", "ln -s " + secret + " stolen");
  expect_denial("transfer_output_files = ../../../../../../../.." + secret, "true");
  expect_denial("transfer_output_remaps = \"made = mine/../theirs/secret\"", "echo x > made");
  expect_denial("transfer_output_files = result", "echo x > result");
  expect_denial("input = file://" + secret, "true");
  expect_denial("output = file://" + secret, "echo x");
  BOOST_TEST(site.read("theirs/secret") == "private\n");
  BOOST_TEST((!site.exists("stolen") && !site.exists("secret")));
}

BOOST_AUTO_TEST_SUITE_END()
