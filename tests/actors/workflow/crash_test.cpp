#include "tests/actors/workflow/workflow_folder.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_FIXTURE_TEST_SUITE(crashes, workflow_folder)

/// Runs `check` after a crash at each step from what `begin` has set going to its end. The kinds of crash
/// take turns, and so do the two fates of a pending commit.
void crash_at_every_step(const std::function<void(pool&)>& begin,
                         const std::function<void(pool&, bool jobs_survive)>& check) {
  for (int steps = 0;; ++steps) {
    BOOST_TEST_CONTEXT("after " << steps << " steps") {
      const bool cuts_power = steps % 4 < 2;
      const unsynced commits = steps % 2 == 0 ? unsynced::lost : unsynced::written;
      pool site("NUM_CPUS = 1");
      site.settle();
      begin(site);
      for (int step = 0; step < steps; ++step) {
        if (!site.step()) return;
      }
      cuts_power ? site.cut_power(commits) : site.crash(role::schedd, commits);
      site.pass(2min);
      BOOST_TEST(site.states() == "");
      BOOST_TEST(!site.host.ran_twice_at_once);
      BOOST_TEST(!has_journal(site));
      check(site, !cuts_power);
    }
  }
}

BOOST_AUTO_TEST_CASE(no_node_is_submitted_twice_and_none_starts_before_its_parent_has_ended) {
  write("inner.dag", jobs("I"));
  const std::string description =
      describe(jobs("A") +
               "SUBDAG EXTERNAL S inner.dag\nPARENT A CHILD S\nSCRIPT PRE A x pre\nSCRIPT POST A x post\n");
  crash_at_every_step([&](pool& site) { site.submit(description); },
                      [&](pool& site, bool jobs_survive) {
                        BOOST_TEST(nodes_in_history(site) == "A I S");
                        BOOST_TEST(number(site.job("1.0"), "ExitCode") == 0);
                        // Only the step that the crash has cut short may start again.
                        std::vector<std::string> steps = split_list(started(site));
                        BOOST_TEST(steps.size() <= 5U);
                        if (jobs_survive) BOOST_TEST(std::ranges::count(steps, "A") == 1);
                        steps.erase(std::unique(steps.begin(), steps.end()), steps.end());
                        BOOST_TEST(fmt::to_string(fmt::join(steps, " ")) == "pre A post I");
                      });
}

BOOST_AUTO_TEST_CASE(a_failure_uses_each_retry_once_and_writes_one_rescue_file) {
  const std::string description = describe(jobs("A") + "RETRY A 1\n");
  crash_at_every_step(
      [&](pool& site) {
        std::filesystem::remove(path() / "w.dag.rescue001");
        site.host.usual.exit_code = 1;
        site.submit(description);
      },
      [&](pool& site, bool) {
        BOOST_TEST(nodes_in_history(site) == "A A");
        BOOST_TEST(exists("w.dag.rescue001"));
        BOOST_TEST(!exists("w.dag.rescue002"));
      });
}

BOOST_AUTO_TEST_CASE(a_removal_is_carried_through) {
  const std::string description = describe(jobs("A B") + "PARENT A CHILD B\nFINAL F s\n");
  crash_at_every_step(
      [&](pool& site) {
        site.host.scripts[{2, 0}] = {{.runs_for = 1h}};
        site.submit(description);
        site.settle();
        site.remove("1");
      },
      [&](pool& site, bool) { BOOST_TEST(nodes_in_history(site) == "A F"); });
}

BOOST_AUTO_TEST_CASE(a_script_starts_again_only_after_the_old_one_has_had_time_to_die) {
  for (const bool keeper_dies : {false, true}) {
    pool site;
    site.host.usual.runs_for = 1h;
    site.submit(describe(jobs("A") + "SCRIPT PRE A x pre\n"));
    site.pass(1s);
    keeper_dies ? site.host.kill_keepers() : site.crash(role::schedd);
    site.pass(3s);
    BOOST_TEST(started(site) == "pre");
    site.pass(3s);
    BOOST_TEST(started(site) == "pre pre");
  }
}

BOOST_AUTO_TEST_SUITE_END()
