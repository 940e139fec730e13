// Jobs that are named by id, at a server that does not have them.
#include "tests/servers/site.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_FIXTURE_TEST_SUITE(by_id, two_servers)

BOOST_AUTO_TEST_CASE(every_command_and_route_reaches_the_other_server) {
  const std::string id = submit_cluster(west, std::string(held_jobs) + "queue 2");
  BOOST_TEST(east.output("condor_q -af ProcId").empty());
  BOOST_TEST(east.output("condor_q -af:jr JobStatus -limit 1 " + id) == id + ".0 5\n");
  BOOST_TEST(holds(east.output(fmt::format("condor_qedit {} Note 7", id)), "for 2 matching jobs"));
  east.output(fmt::format("condor_prio +2 {0} && condor_prio +1 {0}.1", id));
  BOOST_TEST(west.output("condor_q -af Note JobPrio") == "7 2\n7 3\n");
  BOOST_TEST(east.attribute(id + ".1", "JobPrio") == "3");
  BOOST_TEST(holds(east.output(fmt::format("troupe why {}.0", id)), "held"));
  BOOST_TEST(holds(east.request({.path = "/v1/jobs/" + id + "/server"}).body, "west@lab"));
  BOOST_TEST(refused(east.run(fmt::format("condor_hold {}.0", id)), "already held"));
  BOOST_TEST(refused(east.run(fmt::format("condor_qedit {} Owner '\"x\"'", id)), "Owner"));

  BOOST_TEST(east.request({"DELETE", fmt::format("/v1/jobs/{}.1", id)}).status == 200);
  BOOST_TEST(east.output(fmt::format("condor_release {}.0", id)) == fmt::format("Job {}.0 released\n", id));
  west.await("terminated", id + ".0");
  BOOST_TEST(east.output(fmt::format("condor_history {} -af ProcId JobStatus", id)) == "0 4\n1 3\n");
  BOOST_TEST(east.attribute(id + ".0", "ExitCode") == "0");
  BOOST_TEST(east.output(fmt::format("condor_q {} -af ProcId", id)).empty());

  BOOST_TEST(refused(east.run("condor_rm 999917.0"), "not found"));
  BOOST_TEST(east.request({.path = "/v1/jobs/999917.0"}).status == 404);
  BOOST_TEST(east.output("condor_history 999917 -af ProcId").empty());
}

/// The ProcIds of all pages, with a | after each.
std::string read_in_pages(const pool& node, const std::string& path, const std::string& ids) {
  net::request asking{.path = path, .query = {{"ids", ids}, {"limit", "2"}, {"projection", "ProcId"}}};
  std::string procs;
  while (true) {
    const classad::ad page = classad::parse_json_ad(node.request(asking).body);
    for (const classad::ad& job : classad::nested_ads(page, "jobs")) {
      BOOST_TEST(job.size() == 1U);
      procs += std::to_string(job.integer("ProcId").value());
    }
    procs += '|';
    if (!page.string("next")) return procs;
    asking.query["after"] = *page.string("next");
  }
}

BOOST_AUTO_TEST_CASE(a_split_cluster_is_one_cluster) {
  const std::string id = submit_cluster(east, std::string(held_jobs) + "queue 5");
  BOOST_TEST(east.output(fmt::format("troupe move {0}.1 {0}.2 {0}.4 --to west", id)) ==
             "Moved 3 job(s) to west\n");
  BOOST_TEST(east.output("condor_q -af ProcId") == "0\n3\n");
  for (const pool* node : {&east, &west, &manager})
    BOOST_TEST(read_in_pages(*node, "/v1/jobs", id) == "01|23|4|");
  BOOST_TEST(west.output(fmt::format("condor_q {} -const 'ProcId > 2' -af ProcId", id)) == "3\n4\n");
  BOOST_TEST(
      holds(west.output(fmt::format("condor_qedit {} -const 'ProcId < 3' Note 1", id)), "for 3 matching"));
  west.output("condor_prio +1 " + id);
  BOOST_TEST(east.output(fmt::format("condor_q {} -af JobPrio Note", id)) ==
             "1 1\n1 1\n1 1\n1 undefined\n1 undefined\n");

  BOOST_TEST(holds(west.output("condor_rm -totals " + id), "5 Succeeded"));
  BOOST_TEST(east.output("condor_q -global -af ProcId").empty());
  std::string ended = read_in_pages(east, "/v1/history", id);
  BOOST_TEST(std::erase(ended, '|') >= 3U);
  std::ranges::sort(ended);
  BOOST_TEST(ended == "01234");
}

BOOST_AUTO_TEST_CASE(a_job_that_keeps_moving_is_always_found_and_changes_once) {
  const std::string id = submit_cluster(east, std::string(held_jobs) + "queue 3");
  child_process mover(east.command(fmt::format(
      "while [ ! -e enough ]; do troupe move {0} --to west && troupe move {0} --to east || exit; done", id)));
  constexpr int raises = 25;
  for (int i = 0; i < raises; ++i) {
    const pool& node = i % 2 == 0 ? east : west;
    BOOST_TEST(node.run("condor_prio +1 " + id).status == 0);
    BOOST_TEST(read_in_pages(node, "/v1/jobs", id) == "01|2|");
    BOOST_TEST(node.attribute(id + ".1", "JobStatus") == "5");
  }
  east.write("enough", "");
  const outcome moved = mover.finish();
  BOOST_TEST(moved.status == 0, moved.err);
  BOOST_TEST(west.output(fmt::format("condor_q {} -af JobPrio", id)) ==
             fmt::format("{0}\n{0}\n{0}\n", raises));
}

BOOST_AUTO_TEST_CASE(a_server_that_is_down_matters_only_if_it_may_have_the_job) {
  const std::string away = submit_cluster(west, held_jobs);
  const std::string rescued = submit_cluster(west, std::string(held_jobs) + "queue 2");
  const std::string split = submit_cluster(east, std::string(held_jobs) + "queue 2");
  const std::string own = submit_cluster(east, held_jobs);
  east.output(fmt::format("troupe move {} --to east && troupe move {}.1 --to west", rescued, split));
  stop_west();

  BOOST_TEST(east.output(fmt::format("condor_rm {0}.0 >/dev/null; condor_q {0} -af ProcId", rescued)) ==
             "1\n");
  BOOST_TEST(east.output(fmt::format("condor_rm {0} >/dev/null; condor_q {0} -af ProcId", own)).empty());
  const outcome part = east.run(fmt::format("condor_q {} -af ProcId", split));
  BOOST_TEST(part.out == "0\n");
  BOOST_TEST(refused(part, "west@lab does not answer"));
  const outcome removal = east.run(fmt::format("condor_rm {}.0", away));
  BOOST_TEST(refused(removal, "west@lab does not answer"));
  BOOST_TEST(!holds(removal.err, "not found"));
  BOOST_TEST(east.request({.path = fmt::format("/v1/jobs/{}.0", away)}).status == 502);

  // What was reported as failed must not happen later.
  west.start_node();
  await_output(east, fmt::format("condor_q {} -af JobStatus", away), "5\n");
}

BOOST_AUTO_TEST_CASE(servers_find_each_other_while_the_manager_is_down) {
  const std::string id = submit_cluster(west, held_jobs);
  BOOST_TEST(east.output(fmt::format("condor_q {} -af JobStatus", id)) == "5\n");
  manager.kill_family();
  BOOST_TEST(holds(east.output("condor_rm " + id), "marked for removal"));
  BOOST_TEST(refused(east.run("condor_q 999905"), "the manager does not answer"));
}

BOOST_AUTO_TEST_CASE(a_name_counts_only_within_its_uid_domain_and_by_the_other_servers_lists) {
  pool foreign(member("SCHEDD", "SCHEDD_NAME = far@lab\nSCHEDD_INDEX = 5\nUID_DOMAIN = elsewhere"));
  const std::string id = submit_cluster(east, std::string(held_jobs) + "environment = SECRET=1");
  BOOST_TEST(foreign.output(fmt::format("condor_q {} -af JobStatus Environment", id)) == "5 undefined\n");
  BOOST_TEST(refused(foreign.run(fmt::format("condor_rm {}.0", id)), "Permission denied"));
  BOOST_TEST(
      refused(foreign.run("condor_submit -name east", std::string(held_jobs) + "queue"), "UID_DOMAIN"));
  BOOST_TEST(holds(west.output(fmt::format("condor_q {} -af Environment", id)), "SECRET"));

  pool strict(member("SCHEDD", "SCHEDD_NAME = strict@lab\nSCHEDD_INDEX = 6\nDENY_WRITE = *"));
  await_output(east, "condor_q -name strict -af ProcId && echo read", "read\n");
  BOOST_TEST(refused(east.run("condor_rm -name strict -all"), "DENY_WRITE"));
}

BOOST_AUTO_TEST_CASE(a_websocket_follows_the_named_server) {
  auto feed = std::get<net::websocket_reader>(net::websocket_reader::open(
      east.socket(), {.path = "/v1/events", .headers = {{"Troupe-Server", "west"}}}));
  const std::string job = west.submit(held_jobs);
  BOOST_TEST(holds(feed.read(patience).value(), fmt::format(R"("job":"{}")", job)));
  west.output("condor_rm -all");
  while (!holds(feed.read(patience).value(), R"("event":"removed")")) {
  }
  west.kill_family();
  BOOST_TEST(holds(feed.read(patience).value(), R"("event":"error")"));
  BOOST_CHECK_THROW(feed.read(patience), net::connection_broke);
}

BOOST_AUTO_TEST_SUITE_END()
