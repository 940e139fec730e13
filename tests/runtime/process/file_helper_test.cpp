#include <fmt/format.h>

#include "runtime/process/files/spool_messages.hpp"
#include "runtime/process/stream/packer.hpp"
#include "tests/runtime/process/harness.hpp"

using namespace troupe::process;
using namespace troupe::process::harness;
namespace fs = std::filesystem;

namespace {

struct lane_fixture : node_fixture {
  /// The launcher's only child.
  static watched_process helper_process() {
    const pid_t launcher = own_children().back();
    return watched_process(std::stoi(read_proc(fmt::format("{0}/task/{0}/children", launcher))));
  }

  /// Sends the inputs, runs the job and brings its outputs to `placement`.
  file_reply round_trip(run_job job, std::vector<input_file> inputs, const output_placement& placement) {
    keeper_client keeper(*node, execute);
    job.has_inputs = true;
    keeper.send(std::move(job));
    lane.ask(open_inputs{std::move(inputs)});
    for (chunk part; !part.last; keeper.expect<input_taken>()) {
      part = lane.ask(read_chunk{}).part;
      keeper.send(feed_input{part});
    }
    keeper.expect<job_started>();
    BOOST_TEST(keeper.expect<job_ended>().code == 0);
    keeper.send(pack_outputs{placement.selection});
    lane.ask(open_outputs{placement});
    for (;;) {
      keeper.send(pull_output{});
      const chunk part = keeper.expect<packed_output>().part;
      file_reply reply = lane.ask(write_chunk{part});
      if (part.last || reply.failed) return reply;
    }
  }

  lane_client lane{*node};
  std::string log = folder / "log";
};

std::string log_event(int job) {
  return fmt::format("005 (001.{:03}.000) 2026-01-01 00:00:00 Job terminated.\n\t(1) Normal (0)\n...\n", job);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(file_helper, lane_fixture)

BOOST_AUTO_TEST_CASE(only_new_and_changed_files_come_back) {
  const auto script = folder.write("in/job",
                                   "#!/bin/sh\nprintf X 1<> changed; cat tree/a b deep/er/c > new\n"
                                   "touch job; mkdir sub; mkfifo fifo; echo said; chmod 0 .\n");
  ::chmod(script.c_str(), 0600);
  const std::vector<input_file> inputs{{script, "job", true},
                                       {folder.write("in/same", std::string(3 * chunk_bytes, 's')), "same"},
                                       {folder.write("in/changed", "abc"), "changed"},
                                       {folder.write("in/tree/a", "a").parent_path(), "tree"},
                                       {folder.write("in/flat/b", "b").parent_path() / "", ""},
                                       {folder.write("in/c", "c"), "deep/er/c"}};
  fs::create_directory(folder / "out");
  const auto reply =
      round_trip({.executable = "job", .environment = {"PATH=/usr/bin:/bin"}, .output = sandbox_stdout},
                 inputs, {folder / "out", {.new_files = true}, {{sandbox_stdout, folder / "out/o"}}});
  BOOST_TEST(reply.failed.text == "");
  BOOST_TEST(reply.size == 11U);
  BOOST_TEST(listing(folder / "out") == "changed new o");
  BOOST_TEST(folder.read("out/changed") + folder.read("out/new") + folder.read("out/o") == "Xbcabcsaid\n");
}

BOOST_AUTO_TEST_CASE(the_whole_sandbox_comes_back_without_the_ads) {
  fs::create_directory(folder / "out");
  BOOST_TEST(!round_trip(shell("mkdir sub; touch a sub/b"), {}, {folder / "out", {.names = {"."}}}).failed);
  BOOST_TEST(listing(folder / "out") == "a sub sub/b");
}

BOOST_AUTO_TEST_CASE(checks_name_the_cause_and_create_logs_last) {
  using need = path_check::need;
  check_paths request{
      {{need::log, log, "log"}, {need::folder, execute, "folder"}, {need::writable, "/dev/null"}}};
  for (int job = 0; job < 100'000; ++job) {
    request.checks.push_back({need::writable, fmt::format("{}/out.{}", execute, job), "output"});
  }
  request.checks.push_back({need::writable, folder / "absent/out", "output"});
  const failure failed = lane.ask(request).failed;
  BOOST_TEST(mentions(failed.text, "the folder " + (folder / "absent").native() + " does not exist"));
  BOOST_TEST(!fs::exists(log));
  request.checks.resize(1000);
  fs::create_directory(request.checks.back().path);
  BOOST_TEST(lane.ask(request).failed.number == EISDIR);
  fs::remove(request.checks.back().path);
  BOOST_TEST(!lane.ask(request).failed);
  BOOST_TEST((fs::exists(log) && listing(execute).empty()));

  BOOST_TEST(lane.ask(check_paths{{{need::folder, log}}}).failed.number == ENOTDIR);
  BOOST_TEST(lane.ask(check_paths{{{need::writable, execute}}}).failed.number == EISDIR);
  BOOST_TEST(lane.ask(check_paths{{{need::readable, folder / "none"}}}).failed.number == ENOENT);
}

BOOST_AUTO_TEST_CASE(a_helper_has_only_its_accounts_rights, *boost::unit_test::precondition(has_root)) {
  lane_client other(*node, "daemon");
  BOOST_TEST(other.ask(append_log{log, log_event(0)}).failed.number == EACCES);
  const auto reply = lane_client(*node, "no-such-account").ask(append_log{log, log_event(0)});
  BOOST_TEST((reply.helper_lost && mentions(reply.failed.text, "no account named")));
}

BOOST_AUTO_TEST_CASE(appends_keep_their_order_and_follow_the_path) {
  std::string all;
  for (int job = 0; job < 1000; ++job) lane.send(append_log{log, log_event(job)});
  for (int job = 0; job < 1000; ++job) BOOST_TEST(lane.next().size == (all += log_event(job)).size());
  BOOST_TEST((folder.read("log") == all));
  fs::remove(log);
  BOOST_TEST(!lane.ask(append_log{.path = log, .events = log_event(1), .sync = true}).failed);
  BOOST_TEST(folder.read("log") == log_event(1));
  BOOST_TEST(!lane.ask(append_log{"/dev/null", log_event(1), true, 10, true}).failed);
}

BOOST_AUTO_TEST_CASE(events_appear_once_wherever_a_crash_cut_them) {
  // The same text may rightly occur twice, and before the offset.
  const std::string before = log_event(1);
  const std::string ours = log_event(1) + log_event(2) + log_event(1);
  for (std::size_t cut = 0; cut <= ours.size(); ++cut) {
    fs::remove(log);
    folder.write("log", before + ours.substr(0, cut));
    lane.ask(append_log{log, ours, true, before.size()});
    BOOST_TEST(folder.read("log") == before + ours);
  }
}

BOOST_AUTO_TEST_CASE(events_are_found_among_those_of_other_writers) {
  std::string present;
  for (int job = 100; job < 3000; ++job) present += log_event(job);
  present += "001 (002.000.000) torn" + log_event(1) + log_event(99);
  folder.write("log", present);
  lane.ask(append_log{log, log_event(1) + log_event(2), true, 0});
  BOOST_TEST((folder.read("log") == present + log_event(2)));

  folder.write("log", log_event(2));
  lane.ask(append_log{log, log_event(2) + log_event(3), true, present.size()});
  BOOST_TEST(folder.read("log") == log_event(2) + log_event(3));
}

BOOST_AUTO_TEST_CASE(streamed_output_replaces_an_earlier_runs) {
  const std::string out = folder.write("out", "from an earlier run");
  lane.ask(write_at{out, 0, "ab"});
  lane.ask(write_at{out, 2, "cd"});
  BOOST_TEST(!lane.ask(write_at{"/dev/null", 0, "x"}).failed);
  BOOST_TEST(!lane.ask(sync_writes{}).failed);
  BOOST_TEST(folder.read("out") == "abcd");
}

BOOST_AUTO_TEST_CASE(a_hung_lane_delays_no_other_and_learns_of_the_helpers_death) {
  lane_client stream(*node);
  stream.ask(open_inputs{});
  lane_client hung(*node);
  hung.send(write_at{signals.path(), 0, "\n" + std::string(1 << 20, 'x')});
  hung.send(append_log{log, log_event(1)});
  signals.read_line();
  BOOST_TEST(!lane.ask(append_log{log, log_event(2)}).failed);

  helper_process().signal(SIGKILL);
  BOOST_TEST((hung.next().helper_lost && hung.next().helper_lost));
  BOOST_TEST(stream.ask(read_chunk{}).helper_lost);
  BOOST_TEST(!hung.ask(append_log{log, log_event(3)}).failed);
  BOOST_TEST(folder.read("log") == log_event(2) + log_event(3));
}

BOOST_AUTO_TEST_CASE(the_end_of_the_node_removes_unfinished_outputs) {
  const chunk first = packer({{folder.write("big", std::string(2 * chunk_bytes, 'b')), "big"}}).next();
  lane.ask(open_outputs{{execute, {.new_files = true}}});
  BOOST_TEST(!lane.ask(write_chunk{first}).failed);
  BOOST_TEST(listing(execute).starts_with(".troupe-"));
  node.reset();
  BOOST_TEST(listing(execute) == "");
}

BOOST_AUTO_TEST_CASE(an_idle_helper_leaves_and_another_comes) {
  node.reset();
  node = start_host({.helper_idle_time = std::chrono::milliseconds(10)});
  std::optional<lane_client> stream(std::in_place, *node);
  stream->ask(open_inputs{});
  const auto helper = helper_process();
  stream.reset();
  BOOST_TEST(helper.ends());
  BOOST_TEST(!lane_client(*node).ask(append_log{log, log_event(1)}).failed);
}

BOOST_AUTO_TEST_CASE(a_listing_that_fits_no_reply_comes_in_pages_or_fails_alone) {
  constexpr std::size_t files = 1500;
  std::string deep = "spool";
  while (deep.size() < 3000) deep += '/' + std::string(250, 'd');
  for (std::size_t file = 0; file < files; ++file) folder.write(fmt::format("{}/{}", deep, file), "");
  const std::string spool = folder / "spool";

  const file_reply whole = lane.ask(to_errand(list_spool{spool}));
  BOOST_TEST((whole.failed.number == EFBIG && !whole.helper_lost));

  std::size_t listed = 0;
  for (list_spool wanted{spool, "", 10'000};;) {
    const auto page = troupe::decode<spool_listed>(lane.ask(to_errand(wanted)).part.bytes);
    listed += page.entries.size();
    if (!page.has_more) break;
    wanted.after = page.entries.back().name;
  }
  BOOST_TEST(listed == files);
}

BOOST_AUTO_TEST_SUITE_END()
