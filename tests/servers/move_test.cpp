// troupe move.
#include "tests/servers/site.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_FIXTURE_TEST_SUITE(moving, two_servers)

BOOST_AUTO_TEST_CASE(a_move_says_what_stayed_and_why) {
  const std::string id = submit_cluster(east, held_jobs);
  BOOST_TEST(refused(east.run("troupe move " + id), "--to"));
  BOOST_TEST(refused(east.run("troupe move --to west"), "--all"));
  BOOST_TEST(refused(east.run("troupe move --to north " + id), "no such queue server"));
  BOOST_TEST(refused(east.run("troupe move --to west 999900"), "Job 999900 not found"));
  BOOST_TEST(refused(east.run("troupe move --all --to east"), "already at east@lab"));
  for (const pool* node : {&west, &west, &east})
    BOOST_TEST(node->output("troupe move --to west " + id) == "Moved 1 job(s) to west\n");

  const std::string kept = submit_cluster(east, held_jobs);
  stop_west();
  BOOST_TEST(refused(east.run("troupe move --to west " + kept), "west@lab does not answer"));
  BOOST_TEST(refused(east.run("troupe move --all"), "no other queue server"));
  BOOST_TEST(east.output("condor_q -af MovingTo") == "undefined\n");
}

BOOST_AUTO_TEST_CASE(all_empties_a_server_once_its_running_jobs_have_ended) {
  intercom job(east);
  const std::string running = east.submit("getenv = HOME", report_and_wait);
  job.said_process();
  east.submit(std::string(held_jobs) + "queue 1500");

  const outcome first = east.run("troupe move --all");
  BOOST_TEST(first.out == "Moved 1500 job(s) to west@lab\n");
  BOOST_TEST(refused(first, "1 running job(s) stay at east@lab"));
  BOOST_TEST(refused(west.run("troupe move --to west " + running), "1 job(s) are running"));

  child_process waiting = west.start("troupe move --all --from east --wait 2>&1");
  waiting.await_output("Waiting for 1 running job(s)");
  job.told.write_line("go");
  BOOST_TEST(waiting.finish().status == 0);
  BOOST_TEST(east.output("condor_q -af ProcId").empty());
  BOOST_TEST(west.output(fmt::format("condor_history {} -af ExitCode", running)) == "0\n");
}

BOOST_AUTO_TEST_CASE(spooled_files_and_output_pass_between_servers) {
  manager.output("head -c 5000000 /dev/urandom > input");
  const std::string job =
      split_list(manager.output("condor_submit -terse -spool -name east",
                                "shell = cp input copy; echo done\ntransfer_input_files = input\n"
                                "output = out\nhold = true\nqueue\n"))
          .at(0);
  east.output(fmt::format("troupe move {} --to west", job));
  auto tail = std::get<net::websocket_reader>(
      net::websocket_reader::open(east.socket(), {.path = "/v1/tail", .query = {{"job", job}}}));
  east.output("condor_release " + job);
  BOOST_TEST(holds(tail.read(patience).value(), R"("text":"done\n")"));
  BOOST_TEST(holds(tail.read(patience).value(), R"("event":"end")"));
  BOOST_TEST(
      (east.request({.path = fmt::format("/v1/jobs/{}/files/copy", job)}).body == manager.read("input")));
  manager.output(fmt::format("condor_transfer_data {} && cmp input copy", job));
}

BOOST_AUTO_TEST_SUITE_END()
