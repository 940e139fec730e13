// Wide ids, and listings from the mirror.
#include "tests/mirror/postgres/server.hpp"
#include "tests/servers/site.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(listings)

BOOST_AUTO_TEST_CASE(no_table_cuts_an_id) {
  pool node({.knobs = "SCHEDD_CLUSTER_INITIAL_VALUE = 2147483646"});
  node.submit(std::string(held_jobs) + "queue 11");
  for (const char* flags : {"-nobatch -wide:20", "-hold", "-af:jh Owner"})
    BOOST_TEST(holds(node.output(fmt::format("condor_q {}", flags)), "\n2147483646.10 "));
  BOOST_TEST(holds(node.output("condor_q -wide:20"), " 2147483646.0-10\n"));
  const auto lines = split_list(node.output("condor_q -nobatch | sed 's/^ /_/'"), "\n");
  BOOST_TEST(lines.at(1).find("OWNER") == lines.at(2).find(node.user().name));
  node.output("condor_rm 2147483646.10");
  BOOST_TEST(holds(node.output("condor_history -wide:20"), "\n2147483646.10 "));
}

BOOST_AUTO_TEST_CASE(the_mirror_answers_as_the_servers_did_when_they_are_down) {
  test_database database;
  two_servers site(database.knob());
  const std::string id = submit_cluster(site.east, std::string(held_jobs) + "+Note = \"it's\"\nqueue 3");
  site.east.output(fmt::format("troupe move {0}.1 --to west && condor_rm {0}.2", id));
  site.west.submit(held_jobs);
  database.await("SELECT string_agg(server, ' ' ORDER BY server), (SELECT count(*) FROM history) FROM jobs",
                 "east@lab west@lab west@lab|1");
  const std::vector<std::string> lines{
      fmt::format("troupe q {} -af:j Note JobStatus", id), "troupe q -name west -af:j Owner",
      "troupe history -af:j Note JobStatus", fmt::format("troupe q {} -const 'ProcId > 0' -af ProcId", id)};
  std::map<std::string, std::string> live;
  for (const std::string& line : lines) live[line] = site.east.output(line);
  site.east.kill_family();
  site.west.kill_family();

  for (const std::string& line : lines) {
    const outcome mirrored = site.east.run(line + " --mirror");
    BOOST_TEST((mirrored.status == 0 && !mirrored.out.empty()), line << ": " << mirrored.err);
    BOOST_TEST(mirrored.out == live[line]);
    BOOST_TEST(holds(mirrored.err, "From the mirror of west@lab, as of "));
  }
  BOOST_TEST(holds(site.east.output("troupe q --mirror"), "Total for all users: 3 jobs"));
  BOOST_TEST(refused(site.east.run("troupe q --mirror -name north"), "no queue server named north"));
  BOOST_TEST(refused(site.manager.run("troupe history --mirror"), "MIRROR_DATABASE_URL"));
}

BOOST_AUTO_TEST_SUITE_END()
