// -global, -name and -pool, and clients of a node that has no server.
#include "tests/servers/site.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_FIXTURE_TEST_SUITE(selecting, two_servers)

BOOST_AUTO_TEST_CASE(global_is_every_server_and_names_one_that_is_down) {
  BOOST_TEST(east.output("condor_q -global") == "All queues are empty\n");
  const std::string first = submit_cluster(east, held_jobs);
  const std::string second = submit_cluster(west, held_jobs);
  const std::string table = west.output("condor_q -global -nobatch");
  BOOST_TEST(table.starts_with("\n\n-- Schedd: east@lab : <127.0.0.1:"));
  BOOST_TEST(holds(table.substr(table.find("-- Schedd: west@lab : <")), second + ".0"));
  BOOST_TEST(classad::parse_json(west.output("condor_q -g -json")).as_list()->size() == 2U);
  BOOST_TEST(west.output(fmt::format("condor_q {} -global -af ClusterId", first)) == first + '\n');

  BOOST_TEST(holds(east.output("condor_qedit -global -const true Note 1"), "for 2 matching"));
  east.output("condor_prio -global +3 -a && condor_prio -global +1 " + second);
  BOOST_TEST(east.output("condor_q -global -af JobPrio") == "3\n4\n");
  east.output("condor_rm -global -all");
  BOOST_TEST(west.output("condor_history -global -af ClusterId") == fmt::format("{}\n{}\n", first, second));
  BOOST_TEST(holds(east.output("condor_history -global"), "-- Schedd: west@lab"));
  BOOST_TEST(east.run("condor_rm -global -all").status == 0);

  const std::string third = submit_cluster(east, held_jobs);
  stop_west();
  const outcome rest = east.run("condor_q -global -af ClusterId");
  BOOST_TEST(rest.out == third + '\n');
  BOOST_TEST(refused(rest, "Failed to fetch ads from: west@lab"));
  BOOST_TEST(refused(east.run("condor_release -global -all"), "west@lab"));
  BOOST_TEST(refused(east.run("condor_q -name west"), "west@lab does not answer"));
  east.await("terminated", third + ".0");
}

BOOST_AUTO_TEST_CASE(name_selects_a_server) {
  const std::string job = split_list(east.output("condor_submit -terse -name west -pool localhost",
                                                 std::string(held_jobs) + "output = out.$(Cluster)\nqueue\n"))
                              .at(0);
  BOOST_TEST(job.ends_with("17.0"));
  BOOST_TEST(east.output("condor_q -name WEST@lab -af:j Owner") == west.output("condor_q -af:j Owner"));
  BOOST_TEST(holds(east.output("condor_q -name west"), "-- Schedd: west@lab"));
  BOOST_TEST(holds(east.output("condor_q -name lab"), "-- Schedd: east@lab"));
  BOOST_TEST(east.output("condor_status -schedd -name west -af Name") == "west@lab\n");
  BOOST_TEST(refused(manager.run("condor_q -name lab"), "any of the queue servers east@lab, west@lab"));
  BOOST_TEST(refused(east.run("condor_rm -name north -all"), "The pool has east@lab, west@lab"));
  east.output("condor_rm -name west -all");
  BOOST_TEST(east.output("condor_history -name west -af:j JobStatus") == job + " 3\n");
  BOOST_TEST(east.output("condor_history -af:j JobStatus").empty());
}

BOOST_AUTO_TEST_CASE(a_node_without_a_server_is_given_a_live_one) {
  pool machine(member("STARTD", ""));
  const std::string job = manager.submit(std::string(held_jobs) + "output = out.$(Cluster)");
  const std::string other = machine.submit(held_jobs);
  BOOST_TEST(machine.output("condor_q -af:j JobStatus") == fmt::format("{} 5\n{} 5\n", job, other));
  BOOST_TEST(machine.output("condor_q -global -af:j JobStatus") ==
             manager.output("condor_q -af:j JobStatus"));
  BOOST_TEST(machine.request({.path = "/v1/jobs"}).status == 421);

  const bool went_west = job.ends_with("17.0");
  BOOST_TEST(holds(manager.output("condor_q"), went_west ? "Schedd: west@lab" : "Schedd: east@lab"));
  (went_west ? west : east).kill_family();
  await_servers(went_west ? "east@lab\n" : "west@lab\n");
  for (pool* node : {&manager, &machine}) BOOST_TEST(node->submit(held_jobs).ends_with("17.0") == !went_west);
}

BOOST_AUTO_TEST_CASE(a_retried_submission_waits_for_the_server_that_first_got_it) {
  const std::string token(trim(manager.output("troupe token")));
  const auto port =
      classad::parse_json_ad(manager.request({.path = "/v1/node"}).body).integer("gateway_port");
  const auto submit = [&](const std::string& key) {
    return net::http_client(
               net::remote_server{"127.0.0.1", static_cast<std::uint16_t>(*port), false, "", token})
        .send({"POST",
               "/v1/jobs",
               {},
               {{"Idempotency-Key", key}},
               R"({"submit": {"executable": "/bin/true", "hold": true, "initialdir": "/tmp"}})"});
  };
  const net::response first = submit("one");
  BOOST_TEST_REQUIRE(first.status == 201, first.body);
  const bool went_west = first.headers.at("Troupe-Server") == "west@lab";
  pool& taker = went_west ? west : east;
  taker.kill_family();
  await_servers(went_west ? "east@lab\n" : "west@lab\n");

  BOOST_TEST(submit("one").status == 502);
  BOOST_TEST(submit("two").status == 201);
  taker.start_node();
  await_output(manager, "condor_q -global -af ProcId", "0\n0\n");
  BOOST_TEST(submit("one").body == first.body);
  BOOST_TEST(manager.output("condor_q -global -af ProcId") == "0\n0\n");
}

BOOST_AUTO_TEST_SUITE_END()
