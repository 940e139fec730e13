#include <boost/test/unit_test.hpp>
#include <csignal>
#include <filesystem>
#include <set>

#include "actors/queue/checkpoint/checkpoints.hpp"
#include "runtime/process/files/spool_messages.hpp"
#include "tests/actors/pool/checks.hpp"
#include "tests/scratch_folder.hpp"

using namespace troupe;
using namespace troupe::testing;
using namespace troupe::actors::queue;

namespace {

/// A pool with one job that takes two checkpoints. Each is an empty real folder, so that the server finds it
/// when it starts.
struct checkpointing_job {
  explicit checkpointing_job(const scratch_folder& spool)
      : site("NUM_CPUS = 1\nSPOOL = " + spool.path().native()),
        folder(checkpoint_folder(spool.path(), "daemon")) {
    site.user = {"daemon"};
    site.host.on_file_request = [this](const process::file_request& request) { follow(request); };
    site.host.usual = {.runs_for = 1min, .output_chunks = 2};
    site.host.scripts[{1, 0}].assign(2, {.runs_for = 1min, .exit_code = 85, .output_chunks = 2});
    site.submit("checkpoint_exit_code = 85\ntransfer_checkpoint_files = state\nlog = /log\nqueue");
    site.run_until([&] { return site.host.launches.size() == 2; });
    site.settle();
  }

  void follow(const process::file_request& request) {
    if (const auto* opened = std::get_if<process::open_outputs>(&request)) {
      writing = opened->placement.makes_folder ? opened->placement.folder : "";
      if (!writing.empty()) BOOST_TEST(std::filesystem::create_directory(writing));
    } else if (const auto* written = std::get_if<process::write_chunk>(&request)) {
      if (written->part.last && !writing.empty()) whole.insert(writing);
    } else if (const auto* inputs = std::get_if<process::open_inputs>(&request)) {
      if (inputs->files.back().restored) resumed_from = inputs->files.back().path;
    } else if (const auto* errand = std::get_if<process::spool_errand>(&request)) {
      for (const std::string& name : decode<process::remove_from_spool>(errand->body).names) {
        std::filesystem::remove(folder / name);
        whole.erase(folder / name);
      }
    }
  }

  std::string checkpoint() { return folder / text(site.job("1.0"), "CheckpointName"); }

  pool site;
  std::filesystem::path folder;
  std::string writing;
  std::set<std::string> whole;
  std::string resumed_from;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(checkpoints)

BOOST_AUTO_TEST_CASE(a_crash_at_any_step_leaves_the_old_checkpoint_or_the_new) {
  const std::function<void(pool&)> crashes[] = {
      [](pool& site) { site.cut_power(unsynced::lost); },
      [](pool& site) { site.cut_power(unsynced::written); },
      [](pool& site) { site.crash(role::schedd, unsynced::lost); },
      [](pool& site) { site.crash(role::schedd, unsynced::written); },
      [](pool& site) { site.crash(role::startd); },
      [](pool& site) { site.host.kill_keepers(); },
      [](pool& site) { site.act(actors::job_action::vacate_fast, "1.0"); },
  };
  const scratch_folder spool;
  std::set<std::int64_t> counts_seen;
  for (const auto& crash : crashes) {
    for (int steps = 0, went_on = 0; went_on < 5; ++steps) {
      BOOST_TEST_CONTEXT("crash " << &crash - crashes << " after " << steps << " steps") {
        checkpointing_job job(spool);
        pool& site = job.site;
        site.expect<process::job_ended>();
        for (int step = 0; step < steps; ++step) site.step();
        const bool was_told_to_go_on = site.sent<process::run_again>() == 2;
        went_on += was_told_to_go_on ? 1 : 0;
        BOOST_TEST_REQUIRE(steps < 100);
        crash(site);
        BOOST_TEST_REQUIRE(site.run_until([&] { return site.host.running() == 1; }));
        site.pass(30s);

        const std::int64_t count = number(site.job("1.0"), "NumCkpts");
        counts_seen.insert(count);
        BOOST_TEST(count >= (was_told_to_go_on ? 2 : 1));
        BOOST_TEST((job.whole == std::set{job.checkpoint()}));
        if (number(site.job("1.0"), "NumJobStarts") > 1)
          BOOST_TEST(job.resumed_from == job.checkpoint() + '/');
        site.drain();
        BOOST_TEST(is_at_rest(site));
        BOOST_TEST(number(site.job("1.0"), "ExitCode") == 0);
        BOOST_TEST(!site.host.ran_twice_at_once);
        BOOST_TEST_REQUIRE(std::filesystem::is_empty(job.folder));
      }
    }
  }
  BOOST_TEST((counts_seen.contains(1) && counts_seen.contains(2)));
}

BOOST_AUTO_TEST_CASE(a_stale_attempt_commits_nothing) {
  const scratch_folder spool;
  checkpointing_job job(spool);
  pool& site = job.site;
  const auto stale = site.expect<commit_checkpoint>();
  site.settle();
  site.act(actors::job_action::vacate, "1.0");
  site.run_until([&] { return site.host.launches.size() == 4; });
  const std::string before = job.checkpoint();
  for (const bool has_files : {true, false})
    BOOST_TEST(!site.call<checkpoint_answer>(commit_checkpoint{stale.ticket, has_files}).error.empty());
  BOOST_TEST(job.checkpoint() == before);
  BOOST_TEST(number(site.job("1.0"), "NumCkpts") == 2);
}

BOOST_AUTO_TEST_CASE(a_job_keeps_its_claim_past_the_worklife) {
  const scratch_folder spool;
  checkpointing_job job(spool);
  job.site.host.scripts[{1, 0}].assign(3, {.runs_for = 1h, .exit_code = 85});
  job.site.drain();
  BOOST_TEST(job.site.events("1.0") == "000 001 005");
  BOOST_TEST(number(job.site.job("1.0"), "NumCkpts") == 5);
}

BOOST_AUTO_TEST_CASE(a_vacate_outlasts_the_server_and_can_be_hurried) {
  pool site;
  site.host.usual = {.runs_for = 10h, .ignores_soft_kill = true};
  site.submit("log = /log\nqueue");
  site.pass(1min);
  site.drop<actors::stop_attempt>();
  BOOST_TEST(site.act(actors::job_action::vacate, "1.0").changed == 1);
  site.crash(role::schedd);
  site.pass(3s);
  BOOST_TEST((site.host.signals == std::vector{SIGTERM}));
  BOOST_TEST(site.events("1.0") == "000 001");
  site.act(actors::job_action::vacate_fast, "1.0");
  site.pass(3s);
  BOOST_TEST(site.events("1.0") == "000 001 004 001");
}

BOOST_AUTO_TEST_SUITE_END()
