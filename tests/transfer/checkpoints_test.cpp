// Jobs that are saved on the submit side and go on from there, on real nodes.
#include <fmt/format.h>

#include "tests/servers/site.hpp"

using namespace troupe;
using namespace troupe::testing;

namespace {

/// Counts to 4 in `state/count`, with a checkpoint after each step. It waits where $HOME/pause names its
/// count, after spoiling its state.
constexpr std::string_view counting_script = R"(
  mkdir -p state; count=$(cat state/count 2> /dev/null || echo 0)
  echo from $count; echo note $count >&2
  if [ x$count = x$(cat $HOME/pause) ]; then echo spoilt > state/count; echo $$ > $HOME/said; read line < $HOME/told; fi
  echo $((count + 1)) > state/count
  [ $count = 3 ] || exit 85
  echo result > result)";

constexpr std::string_view all_counted = "from 0\nfrom 1\nfrom 2\nfrom 3\n";

std::string submit_counter(pool& site, const std::string& pause, const std::string& commands = "") {
  site.write("pause", pause);
  return site.submit(
      "checkpoint_exit_code = 85\ntransfer_checkpoint_files = state/count\ngetenv = HOME\n"
      "output = out\nerror = err\nlog = log\n" +
          commands,
      counting_script);
}

std::string list_checkpoints(const pool& site) {
  return fmt::format("ls -A '{}/spool/jobs/{}/checkpoints'", site.local_dir().native(), site.user().name);
}

void await_success(pool& site, const std::string& job) {
  const job_event end = site.await_end(job);
  BOOST_TEST_REQUIRE(end.event + end.reason == "terminated");
  BOOST_TEST(end.exit_code.value_or(-1) == 0);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(checkpoints)

BOOST_AUTO_TEST_CASE(a_vacated_job_goes_on_from_its_last_checkpoint) {
  pool site;
  intercom talk(site);
  for (const std::string flag : {"", "-fast"}) {
    const bool fast = !flag.empty();
    const std::string job = submit_counter(site, "2", fast ? "stream_output = true" : "");
    talk.said_process();
    BOOST_TEST(site.attribute(job, "NumCkpts") == "2");
    await_output(site, list_checkpoints(site), site.attribute(job, "CheckpointName") + '\n');
    site.write("pause", "");
    BOOST_TEST(site.output(fmt::format("condor_vacate_job {} {}", flag, job)) ==
               fmt::format("Job {} {}vacated\n", job, fast ? "fast-" : ""));
    BOOST_TEST(site.await("evicted", job).reason == "The job was vacated");
    await_success(site, job);
    BOOST_TEST(site.read("out") == all_counted);
    BOOST_TEST(site.read("err") == "note 0\nnote 1\nnote 2\nnote 3\n");
    BOOST_TEST((site.exists("result") && !site.exists("state") && !site.exists("count")));
    BOOST_TEST(site.attribute(job, "NumJobStarts") == "2");
    await_output(site, list_checkpoints(site), "");
  }
  BOOST_TEST(logged_events(site, "log").at("1.0") == "0 1 4 1 5");
  const std::string held = site.submit(held_jobs);
  BOOST_TEST(refused(site.run("condor_vacate_job " + held), "not running to be vacated"));
}

BOOST_AUTO_TEST_CASE(a_checkpoint_outlasts_its_node_and_leftovers_do_not) {
  pool site;
  intercom talk(site);
  const std::string job = submit_counter(site, "2");
  talk.said_process();
  const std::string name = site.attribute(job, "CheckpointName");
  site.kill_family();
  site.output(fmt::format("cd '{}'/spool/jobs/*/checkpoints && mkdir -p {}-0123456789abcdef/half",
                          site.local_dir().native(), job));
  site.start_node();
  talk.said_process();
  await_output(site, list_checkpoints(site), name + '\n');
  site.output("troupe restart");
  talk.told.write_line("go");
  await_success(site, job);
  BOOST_TEST(site.read("out") == all_counted);
  BOOST_TEST(site.attribute(job, "NumJobStarts") == "2");
}

BOOST_AUTO_TEST_CASE(a_checkpoint_that_fails_leaves_the_one_before) {
  pool site;
  const std::string job =
      site.submit("checkpoint_exit_code = 85\ntransfer_checkpoint_files = a, b\noutput = out\ngetenv = HOME",
                  "if [ -e $HOME/mended ]; then cat a b; elif [ -e a ]; then echo 2 > a; rm b; exit 85; else "
                  "echo 1 | tee a > b; exit 85; fi");
  BOOST_TEST(holds(site.await_end(job).reason, "Cannot save the checkpoint"));
  BOOST_TEST(site.attribute(job, "HoldReasonCode") == "12");
  await_output(site, list_checkpoints(site), site.attribute(job, "CheckpointName") + '\n');
  site.output("touch mended; condor_release " + job);
  await_success(site, job);
  BOOST_TEST(site.read("out") == "1\n1\n");
}

BOOST_AUTO_TEST_CASE(a_lost_checkpoint_holds_the_job_until_its_user_starts_it_afresh) {
  pool site;
  intercom talk(site);
  const std::string job = submit_counter(site, "1");
  talk.said_process();
  const std::string name = site.attribute(job, "CheckpointName");
  site.output(fmt::format("rm -r '{}'/spool/jobs/*/checkpoints/{}; : > pause; condor_vacate_job {}",
                          site.local_dir().native(), name, job));
  BOOST_TEST(holds(site.await_end(job).reason, name));
  site.output(fmt::format("condor_qedit {0} CheckpointName undefined && condor_release {0}", job));
  await_success(site, job);
  BOOST_TEST(site.read("out") == all_counted);
}

BOOST_AUTO_TEST_CASE(an_eviction_saves_new_files_unless_it_kills) {
  pool site;
  intercom talk(site);
  site.write("table", std::string(100'000, 'a'));
  for (const bool erases : {true, false}) {
    const std::string job = site.submit(
        fmt::format("when_to_transfer_output = ON_EXIT_OR_EVICT\ntransfer_input_files = table\noutput = out\n"
                    "getenv = HOME\nerase_output_and_error_on_restart = {}",
                    erases),
        R"(trap 'echo saved >> trail; exit 1' TERM
           [ -e first ] || { echo once > first; echo changed > table; }
           echo started >> trail; wc -l < trail; echo $$ > $HOME/said
           read line < $HOME/told & wait)");
    for (const char* flag : {"", "-fast", ""}) {
      talk.said_process();
      site.output(fmt::format("condor_vacate_job {} {}", flag, job));
    }
    talk.said_process();
    BOOST_TEST(site.attribute(job, "NumCkpts") == "2");
    talk.told.write_line("go");
    await_success(site, job);
    BOOST_TEST(site.read("trail") == "started\nsaved\nstarted\nsaved\nstarted\n");
    BOOST_TEST(site.read("first") + site.read("table") == "once\nchanged\n");
    BOOST_TEST(site.read("out") == (erases ? "5\n" : "1\n3\n5\n"));
    site.output("rm first trail");
  }
}

BOOST_AUTO_TEST_CASE(a_node_that_stops_saves_its_jobs_and_a_hold_does_too) {
  pool site;
  intercom talk(site);
  const std::string job = site.submit("when_to_transfer_output = ON_EXIT_OR_EVICT\ngetenv = HOME",
                                      "echo run >> trail; " + std::string(report_and_wait));
  talk.said_process();
  site.stop_node();
  site.start_node();
  talk.said_process();
  site.output(fmt::format("condor_hold {0} && condor_release {0}", job));
  site.await("held", job);
  talk.said_process();
  talk.told.write_line("go");
  await_success(site, job);
  BOOST_TEST(site.read("trail") == "run\nrun\nrun\n");
}

BOOST_AUTO_TEST_CASE(a_job_in_place_runs_again_with_nothing_saved) {
  pool site;
  const std::string job = run_job(site,
                                  "+WantFTOnCheckpoint = true\n+SuccessCheckpointExitBySignal = "
                                  "true\n+SuccessCheckpointExitSignal = 10\noutput = out",
                                  "echo run; [ -e mark ] || { touch mark; kill -10 $$; }");
  BOOST_TEST(site.read("out") == "run\nrun\n");
  BOOST_TEST(site.attribute(job, "NumCkpts") + site.attribute(job, "CheckpointName") == "1undefined");
}

BOOST_FIXTURE_TEST_CASE(a_job_goes_on_from_its_checkpoint_on_another_machine, two_servers) {
  intercom talk(east);
  pool first(member("STARTD", "STARTD_NAME = first@lab\n"));
  const std::string job = submit_counter(east, "2", "requirements = regexp(\"@lab$\", TARGET.Name)");
  talk.said_process();
  BOOST_TEST(holds(east.attribute(job, "RemoteHost"), "@first@lab"));
  east.write("pause", "");
  first.stop_node();
  const pool second(member("STARTD", "STARTD_NAME = second@lab\n"));
  await_success(east, job);
  BOOST_TEST(holds(east.attribute(job, "LastRemoteHost"), "@second@lab"));
  BOOST_TEST(east.read("out") == all_counted);
}

BOOST_FIXTURE_TEST_CASE(a_checkpoint_moves_with_its_job, two_servers) {
  intercom talk(east);
  const std::string job = submit_counter(east, "2");
  talk.said_process();
  east.write("pause", "");
  east.output("condor_hold " + job);
  east.output("troupe move --all --to west --wait");
  await_output(east, list_checkpoints(east), "");
  await_output(west, list_checkpoints(west), west.attribute(job, "CheckpointName") + '\n');
  west.output("condor_release " + job);
  await_success(west, job);
  BOOST_TEST(east.read("out") == all_counted);
  await_output(west, list_checkpoints(west), "");
}

BOOST_FIXTURE_TEST_CASE(a_checkpoint_moves_beside_a_spool, two_servers) {
  intercom talk(east);
  east.write("count.sh", "#!/bin/sh" + std::string(counting_script));
  east.write("pause", "1");
  east.output("condor_submit -spool",
              "executable = count.sh\ncheckpoint_exit_code = 85\ntransfer_checkpoint_files = state\n"
              "getenv = HOME\noutput = out\nqueue\n");
  talk.said_process();
  east.output(": > pause; condor_hold 100 && troupe move --all --to west --wait");
  west.output("condor_release 100");
  await_success(west, "100.0");
  BOOST_TEST(west.output("troupe tail 100.0") == all_counted);
  BOOST_TEST(holds(west.output(list_checkpoints(west)), "100.0-"));
  west.output("condor_rm 100");
  await_output(west, list_checkpoints(west), "");
}

BOOST_AUTO_TEST_SUITE_END()
