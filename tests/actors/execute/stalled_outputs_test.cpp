// Jobs whose outputs go to a file system that hangs.
#include "actors/queue/claim/stall_counts.hpp"
#include "tests/actors/link/small_pool.hpp"
#include "tests/actors/pool/checks.hpp"

using namespace troupe;
using namespace troupe::testing;

namespace {

const std::string with_outputs = "should_transfer_files = YES\noutput = out\n";
const std::string with_stream = with_outputs + "stream_output = true\n";

/// One slot, in which ada's job 1.0 runs while bob's 2.0 waits. Bob's has no files.
struct contested_slot : pool {
  explicit contested_slot(const std::string& knobs = "") : pool("NUM_CPUS = 1\n" + knobs) {}

  void hang_during(const std::string& description, script first_run) {
    host.scripts[adas].push_back(std::move(first_run));
    submit(description + "queue");
    BOOST_TEST_REQUIRE(run_until([&] { return host.running() == 1; }, 1min));
    user = {"bob"};
    submit("queue");
    user = {"ada"};
    host.files_hang = true;
  }

  void mend_and_check(const std::string& events) {
    host.files_hang = false;
    drain();
    BOOST_TEST(feed("1.0") == events);
    BOOST_TEST(host.deliveries[adas] == 1);
    BOOST_TEST(!host.ran_twice_at_once);
    BOOST_TEST(is_at_rest(*this));
  }

  static constexpr job_id adas{1, 0};
};

}  // namespace

BOOST_AUTO_TEST_SUITE(stalled_outputs)

BOOST_FIXTURE_TEST_CASE(outputs_that_the_helper_has_whole_outlast_their_slot, contested_slot) {
  hang_during(with_outputs, {.runs_for = 2h});
  pass(2h + 4min);
  BOOST_TEST(launch_order(*this) == "1.0");
  pass(2min);
  BOOST_TEST(launch_order(*this) == "1.0 2.0");
  pass(10h);
  BOOST_TEST(states() == "R");
  BOOST_TEST(host.open_keepers() == 0U);
  mend_and_check("submitted started terminated");
}

BOOST_FIXTURE_TEST_CASE(large_outputs_keep_their_slot_for_as_long_as_the_job_ran, contested_slot) {
  hang_during(with_outputs, {.runs_for = 2h, .output_chunks = 9});
  pass(3h + 58min);
  BOOST_TEST(launch_order(*this) == "1.0");
  mend_and_check("submitted started terminated");
}

BOOST_FIXTURE_TEST_CASE(a_job_whose_outputs_were_lost_runs_again_only_when_its_files_answer, contested_slot) {
  hang_during(with_outputs, {.runs_for = 2h, .output_chunks = 9});
  pass(4h + 1min);
  BOOST_TEST(launch_order(*this) == "1.0 2.0");
  pass(10h);
  BOOST_TEST(launch_order(*this) == "1.0 2.0");
  mend_and_check("submitted started evicted started terminated");
}

BOOST_FIXTURE_TEST_CASE(a_streaming_job_is_ended_only_for_someone_who_waits, contested_slot) {
  host.on_file_request = [&](const process::file_request& request) {
    const auto* write = std::get_if<process::write_at>(&request);
    if (write && write->bytes == "first") host.files_hang = true;
  };
  host.scripts[{2, 0}].push_back({.runs_for = 100h, .prints = "first"});
  user = {"bob"};
  submit("hold = true\nqueue");
  user = {"ada"};
  submit(with_stream + "queue");
  pass(10h);
  BOOST_TEST(host.running() == 1U);
  user = {"bob"};
  release("1.0");
  pass(3min);
  BOOST_TEST(launch_order(*this) == "2.0 1.0");
  host.files_hang = false;
  drain();
  BOOST_TEST(feed("2.0") == "submitted started evicted started terminated");
}

BOOST_AUTO_TEST_CASE(a_timeout_of_zero_keeps_the_slot) {
  contested_slot site("OUTPUT_STALL_TIMEOUT = 0");
  site.hang_during(with_outputs, {.runs_for = 1min});
  site.pass(10h);
  BOOST_TEST(launch_order(site) == "1.0");
  site.mend_and_check("submitted started terminated");
}

BOOST_FIXTURE_TEST_CASE(a_stalled_job_can_be_removed_by_force, contested_slot) {
  hang_during(with_outputs, {.runs_for = 1min});
  pass(10min);
  remove("1.0");
  act(actors::job_action::force_remove, "1.0");
  BOOST_TEST(is_at_rest(*this));
  BOOST_TEST(states() == "");
}

BOOST_FIXTURE_TEST_CASE(a_removal_by_force_that_comes_before_the_timeout_counts_then, contested_slot) {
  hang_during(with_outputs, {.runs_for = 1min});
  pass(2min);
  remove("1.0");
  act(actors::job_action::force_remove, "1.0");
  pass(10min);
  BOOST_TEST(states() == "");
  BOOST_TEST(is_at_rest(*this));
}

BOOST_FIXTURE_TEST_CASE(a_streaming_job_is_not_run_again_before_its_machine_has_let_go, small_pool) {
  bool hangs = true;
  submit.filters.emplace_back([&](const actors::address&, const actors::envelope& mail) {
    return !mail.content.get<actors::release_claim>() || worker.host.launches.size() > 1;
  });
  submit.host.on_file_request = [&](const process::file_request& request) {
    const auto* write = std::get_if<process::write_at>(&request);
    if (write && !write->bytes.empty() && std::exchange(hangs, false)) submit.host.files_hang = true;
  };
  worker.host.scripts[{1, 0}].push_back({.runs_for = 100h, .ignores_soft_kill = true, .prints = "first"});
  worker.host.usual.prints = "second";
  submit.submit(with_stream + "job_lease_duration = 1200\nqueue");
  submit.pass(1min);
  submit.act(actors::job_action::vacate, "1.0");
  submit.pass(5min);
  BOOST_TEST(submit.logged("gives up its slot"));
  submit.host.files_hang = false;
  submit.pass(1min);
  BOOST_TEST(worker.host.launches.size() == 1U);
  submit.drain();
  BOOST_TEST(!worker.host.ran_twice_at_once);
  BOOST_TEST(submit.host.file("/out") == "second");
}

BOOST_FIXTURE_TEST_CASE(a_late_write_of_a_lost_attempt_cannot_reach_the_next, small_pool) {
  submit.host.on_file_request = [&](const process::file_request& request) {
    const auto* write = std::get_if<process::write_at>(&request);
    if (write && write->bytes == "first") submit.host.files_hang = true;
  };
  worker.host.scripts[{1, 0}].push_back({.runs_for = 100h, .prints = "first"});
  submit.submit(with_stream + "queue");
  submit.pass(1min);
  worker.cut_power();
  submit.pass(1h);
  BOOST_TEST(submit.job("1.0").integer("NumShadowStarts").value() == 1);
  submit.host.files_hang = false;
  submit.drain();
  BOOST_TEST(submit.feed("1.0") == "submitted started evicted started terminated");
}

BOOST_AUTO_TEST_CASE(an_owner_with_many_stalled_jobs_starts_no_more) {
  constexpr std::size_t most = actors::queue::stall_counts::most_for_an_owner;
  pool site("NUM_CPUS = 32\nMEMORY = 100000");
  site.submit(with_outputs + "transfer_executable = false\nhold = true\nqueue 70");
  site.host.files_hang = true;
  site.release("1");
  site.pass(20min);
  BOOST_TEST(site.host.launches.size() == most);
  site.host.files_hang = false;
  site.drain();
  BOOST_TEST(site.host.launches.size() == 70U);
}

BOOST_AUTO_TEST_SUITE_END()
